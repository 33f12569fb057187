"""The reported and the true cases of each period, where reports come late."""

from corrpipe.report.figures import own_rows
from corrpipe.report.formatting import Json, brief
from corrpipe.report.text_tables import TextTable, filled_table


def periods_table(result: Json) -> TextTable:
    rows = [
        [
            each["period"],
            f"{each['rows']:,}",
            f"{each['reported']:,}",
            brief(each["cases"], "{:,.0f}".format),
            each["cases"]["source"],
        ]
        for each in result.get("periods", ())
    ]
    header = ["", "Rows", "Reported", "True cases", "Source"]
    return filled_table(f"Periods of the {own_rows(result)}", header, rows, "True cases")
