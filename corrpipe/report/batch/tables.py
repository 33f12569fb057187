"""The tables of a monitored batch's report."""

from collections.abc import Sequence

from corrpipe.glossary import METRICS, RATES
from corrpipe.report.batch import wording
from corrpipe.report.formatting import Json, brief, coarse_percent, decimal
from corrpipe.report.text_tables import TextTable, filled_table

_EXPLAINED = {True: "yes", False: "no", None: ""}


def figures_table(result: Json) -> TextTable:
    """The batch's figures beside those of the training rows."""
    sides = wording.figures(result), result["batch"]["training"]
    titles = {"prior": RATES["prior"].title} | {name: term.title for name, term in METRICS.items()}
    rows = [
        [title, *(brief(each.get(name), decimal if name == "auc" else coarse_percent) for each in sides)]
        for name, title in titles.items()
    ]
    return filled_table("Against the true label", ["", "This batch", "Training rows"], rows, "This batch")


def moved_table(result: Json) -> TextTable:
    rows = [
        [f"{each['column']} {each['how']}", brief(each["size"]), _EXPLAINED[each["explained"]]]
        for each in result["batch"]["moved"] or ()
    ]
    header = ["", "Values that moved", "Explained by the share of positives"]
    return filled_table("Columns that moved", header, rows, "")


def batches_table(batches: Sequence[Json]) -> TextTable:
    rows = [
        [
            f"{number}. {each['name']}" + "\nthis batch" * each["is_this"],
            each["day"],
            f"{each['rows']:,.0f}",
            *(brief(each[name], coarse_percent) for name in ("prior", "precision", "recall")),
            "" if each["moved"] is None else f"{each['moved']:,.0f}",
            each["verdict"],
            each["require"],
        ]
        for number, each in enumerate(batches, 1)
    ]
    figures = ["Truly positive", "Precision", "Recall"]
    header = ["", "Monitored", "Rows", *figures, "Columns moved", "Verdict", "Require"]
    return filled_table("This model's batches", header, rows, "")
