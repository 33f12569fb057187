"""The picture of a few shares, each with its interval and the same text as in the sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

from corrpipe.report.formatting import Json, Spelling, is_open, percent, printable, stated
from corrpipe.report.presenter import Drawing

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: In inches: the height of one figure's row, and that of the legend and of the axis around them all.
ROW, ABOVE, BELOW = 0.46, 0.3, 0.3
_BAND: dict[str, Any] = {"linewidth": 7, "alpha": 0.3, "solid_capstyle": "butt"}


@dataclass(frozen=True)
class Interval:
    """One row of the picture. A marked one is drawn in another colour."""

    title: str
    figure: Json
    spell: Spelling = percent
    is_marked: bool = False


def picture_of(
    title: str, intervals: Sequence[Interval], caption: str = "", width: float = 8, are_shares: bool = True
) -> Drawing | None:
    """The picture, if it has any figure. An axis of shares starts at 0%, and has none beyond 100%."""
    shown = [
        each for each in intervals if not are_shares or 0 <= each.figure["low"] <= each.figure["high"] <= 1
    ]
    if not shown:
        return None
    return Drawing(
        title, caption.strip(), partial(_draw, shown, are_shares), (width, ABOVE + ROW * len(shown) + BELOW)
    )


def _draw(intervals: Sequence[Interval], are_shares: bool, axes: "Axes") -> None:
    from corrpipe.report.canvas import ACCENT, CORRECTED, INK, OBSERVED, TRACK, percent_tick

    across = axes.get_yaxis_transform()
    keys: dict[str, dict[str, Any]] = {}
    for place, each in enumerate(intervals):
        figure, colour = each.figure, ACCENT if each.is_marked else CORRECTED
        axes.text(0, place - 0.24, printable(each.title), transform=across, color=INK)
        axes.text(
            1,
            place - 0.24,
            stated(figure, each.spell),
            transform=across,
            color=INK,
            ha="right",
            weight="bold",
        )
        axes.axhline(place, color=TRACK, linewidth=1, zorder=0)
        ends = [figure["low"], figure["high"]], [place, place]
        if is_open(figure):
            keys["Range"] = {"color": CORRECTED, **_BAND}
            axes.plot(*ends, color=colour, **_BAND)
        else:
            keys["Estimate, with its 95% interval"] = {"color": CORRECTED, "marker": "o"}
            axes.plot(*ends, color=colour)
            axes.plot(figure["value"], place, "o", color=colour, clip_on=False)
        if "observed" in figure:
            tick = {
                "color": OBSERVED,
                "marker": "|",
                "markersize": 11,
                "markeredgewidth": 2.2,
                "linestyle": "",
            }
            axes.plot(figure["observed"], place, clip_on=False, **keys.setdefault("By the labels", tick))
    for label, style in keys.items():
        axes.plot([], [], label=label, **style)
    reach = max(max(each.figure["high"], each.figure.get("observed", 0)) for each in intervals)
    height = ABOVE + ROW * len(intervals) + BELOW
    axes.set_position((0.025, BELOW / height, 0.945, 1 - (ABOVE + BELOW) / height))
    axes.set(ylim=(len(intervals) - 0.65, -0.65), yticks=[])
    axes.grid(visible=False)
    axes.tick_params(axis="x", length=3)
    axes.spines["left"].set_visible(False)
    if are_shares:
        axes.set_xlim(0, min(1.15 * reach, 1) or 1)
        axes.xaxis.set_major_formatter(percent_tick)
