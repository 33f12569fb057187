"""The pictures of labellers and sources, of rates along a number, and of cases by period."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from corrpipe.glossary import RATES
from corrpipe.report import wording
from corrpipe.report.canvas import ACCENT, CORRECTED, INK, OBSERVED, Drawing
from corrpipe.report.formatting import Json

#: Any more names and intervals would hide each other.
MOST_NAMED = 10
_CURVE = "noise_by_"


def structure_plots(result: Json, fewest_dots: int) -> Iterator[Drawing]:
    """The title, caption and drawing function of each such plot that the result has data for."""
    if len(result.get("noise_by", ())) >= fewest_dots:
        title = "The labellers" if wording.has_votes(result) else "The sources"
        caption = (
            "Each has a dot, sized by its rows. The best are at the bottom left; the dashed line is chance."
        )
        yield title, caption, _dots
    for key in result["curves"]:
        if key.startswith(_CURVE):
            name = key.removeprefix(_CURVE)
            title = "The delay" if "periods" in result and name == "age" else f"The noise by {name}"
            yield title, "The band is the 95% interval.", partial(_along, name=name)
    if "periods" in result:
        caption = "By when the row began. The gap is cases that are late, or never reported."
        yield "Cases by period", caption, _cases


def _dots(axes: Axes, result: Json) -> None:
    """Plot the two noise rates against each other, for the labellers or sources with the most rows."""
    shown = result["noise_by"][:300]
    x, y = (
        np.array([[each[name][part] for each in shown] for part in ("value", "low", "high")])
        for name in ("rho_neg", "rho_pos")
    )
    rows = np.array([each["rows"] for each in shown])
    axes.plot([0, 1], [1, 0], color=ACCENT, linestyle="--", linewidth=1, label="Chance")
    axes.scatter(x[0], y[0], 8 + 60 * rows / rows.max(), CORRECTED, alpha=0.6, linewidths=0, label="Estimate")
    if len(shown) <= MOST_NAMED:
        axes.hlines(y[0], x[1], x[2], CORRECTED, alpha=0.35, linewidth=1.2, label="Interval")
        axes.vlines(x[0], y[1], y[2], CORRECTED, alpha=0.35, linewidth=1.2)
        for each, at in zip(shown, zip(x[0], y[0], strict=True), strict=True):
            name = "".join(filter(str.isprintable, each["name"]))[:16]
            axes.annotate(name, at, (5, 4), textcoords="offset points", fontsize=8.5, color=INK)
    reach = min(max(0.6, 1.15 * max(x[0].max(), y[0].max())), 1.02)
    axes.set(
        xlim=(-0.02, reach), ylim=(-0.02, reach), xlabel=RATES["rho_neg"].title, ylabel=RATES["rho_pos"].title
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))


def _along(axes: Axes, result: Json, name: str) -> None:
    """Plot the share of each class that is labelled positive against the column `name`."""
    curve = {key: np.array(column) for key, column in result["curves"][_CURVE + name].items()}
    lines = [("Of true positives", CORRECTED, *(1 - curve[f"rho_pos{end}"] for end in ("", "_low", "_high")))]
    if curve["rho_neg_high"].any():
        lines.append(
            ("Of true negatives", ACCENT, *(curve[f"rho_neg{end}"] for end in ("", "_low", "_high")))
        )
    for label, colour, value, one, other in lines:
        axes.fill_between(curve["at"], one, other, color=colour, alpha=0.15, linewidth=0)
        axes.plot(
            curve["at"], value, "--" if wording.is_uncertain(result) else "-", color=colour, label=label
        )
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    xlabel = "Days since the row began" if "periods" in result and name == "age" else name
    axes.set(ylim=(-0.02, 1.02), xlabel=xlabel, ylabel="Share labelled positive")


def _cases(axes: Axes, result: Json) -> None:
    periods, places = result["periods"], np.arange(len(result["periods"]))
    value, low, high = ([each["cases"][part] for each in periods] for part in ("value", "low", "high"))
    axes.bar(places, [each["reported"] for each in periods], color=OBSERVED, alpha=0.6, label="Reported")
    axes.vlines(places, low, high, CORRECTED, alpha=0.5, linewidth=2, label="Interval")
    if not wording.is_uncertain(result):
        axes.plot(places, value, "o", color=CORRECTED, markersize=4, label="Estimated")
    named = places[:: -(1 + len(places) // 6)]
    axes.set_xticks(named, [periods[at]["period"] for at in named])
    axes.xaxis.grid(False)
    axes.set(ylabel="Cases")
