"""The noise matrix as a grid of shaded cells, which the page draws as a table."""

from dataclasses import dataclass

from corrpipe.report.classes.wording import LEAST_CONFUSION, confused_pairs
from corrpipe.report.formatting import Json, brief, is_open, span

#: With more classes than this, a cell has no room for an interval.
MOST_WITH_INTERVALS = 12
#: A wrong label has the darkest shade from this share up, beyond which it would outnumber the right one.
DARKEST = 0.5


@dataclass(frozen=True)
class MatrixCell:
    """One true class and one label. An uncertain cell has no `value`, and its low end gives its shade."""

    value: str
    interval: str
    #: The whole figure, for a tooltip.
    figure: str
    #: From 0 for white to 1 for the darkest.
    shade: float
    is_right: bool
    is_confusion: bool


@dataclass(frozen=True)
class Row:
    name: str
    is_uncertain: bool
    cells: list[MatrixCell]


@dataclass(frozen=True)
class Matrix:
    """A row for each true class, with a cell for each label. A roomy one shows each cell's interval."""

    rows: list[Row]
    is_roomy: bool

    @classmethod
    def of(cls, result: Json) -> "Matrix":
        is_roomy = len(result["classes"]) <= MOST_WITH_INTERVALS
        return cls(_rows(result, is_roomy), is_roomy)

    @property
    def caption(self) -> str:
        intervals = "Small figures are 95% intervals" if self.is_roomy else "Point at a cell for its interval"
        hatched = " A hatched row, marked ?, is uncertain, and has only ranges."
        return (
            f"Each row shares out one true class among the labels: blue is right, and orange is wrong. "
            f"{intervals}. A frame marks a confusion of surely {LEAST_CONFUSION:.0%} or more."
        ) + hatched * any(row.is_uncertain for row in self.rows)


def _rows(result: Json, is_roomy: bool) -> list[Row]:
    confused = set(confused_pairs(result))

    def cell(true: int, given: int, figure: Json) -> MatrixCell:
        share = figure["low" if is_open(figure) else "value"]
        # In a crowded grid, a cell holds a whole percentage, and stays empty if that is 0.
        value = f"{share:.0%}" if is_roomy else f"{100 * share:.0f}".lstrip("0")
        return MatrixCell(
            value="" if is_open(figure) else value,
            interval=span(figure, "{:.0%}".format, "–").replace("%–", "–") * is_roomy,
            figure=brief(figure),
            shade=round(share if true == given else min(share / DARKEST, 1) ** 0.7, 2),
            is_right=true == given,
            is_confusion=(true, given) in confused,
        )

    return [
        Row(each["name"], is_open(each["mislabelled"]), [cell(true, *pair) for pair in enumerate(row)])
        for true, (each, row) in enumerate(zip(result["classes"], result["noise_matrix"], strict=True))
    ]
