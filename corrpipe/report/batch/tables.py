"""The tables of a monitored batch's report."""

from collections.abc import Sequence

from corrpipe.glossary import METRICS, RATES
from corrpipe.report.formatting import Json, brief, percent, spelling_of
from corrpipe.report.text_tables import TextTable, filled_table

_EXPLAINED = {True: "yes", False: "no", None: ""}


def figures(result: Json) -> Json:
    """The batch's prior and its metrics, by name."""
    return {"prior": result["noise"]["prior"], **result["metrics"]}


def figures_table(result: Json) -> TextTable:
    """The batch's figures beside those of the training rows."""
    sides = figures(result), result["batch"]["training"]
    titles = {"prior": RATES["prior"].title} | {name: term.title for name, term in METRICS.items()}
    rows = [
        [title, *(brief(each.get(name), percent if name == "prior" else spelling_of(name)) for each in sides)]
        for name, title in titles.items()
    ]
    return filled_table("Against the true label", ["", "This batch's rows", "Training rows"], rows)


def moved_table(result: Json) -> TextTable:
    rows = [
        [f"{each['column']} {each['how']}", brief(each["size"]), _EXPLAINED[each["explained"]]]
        for each in result["batch"]["moved"] or ()
    ]
    header = ["", "Values that moved", "Explained by the share of positives"]
    return filled_table("Columns that moved in this batch's rows", header, rows, "")


def batches_table(batches: Sequence[Json]) -> TextTable:
    rows = [
        [
            f"{number}. {each['name']}" + "\nthis batch" * each["is_this"],
            each["day"],
            f"{each['rows']:,.0f}",
            *(brief(each[name]) for name in ("prior", "precision", "recall")),
            "" if each["moved"] is None else f"{each['moved']:,.0f}",
            each["verdict"],
            each["require"],
        ]
        for number, each in enumerate(batches, 1)
    ]
    figures = ["Truly positive", "Precision", "Recall"]
    header = ["", "Monitored", "Rows", *figures, "Columns moved", "Verdict", "Require"]
    return filled_table("On each batch's rows", header, rows, "")
