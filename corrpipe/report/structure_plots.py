"""The plots of labellers and sources, of rates along a number, and of the labels over time."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import PercentFormatter

from corrpipe.glossary import RATES
from corrpipe.report.canvas import ACCENT, CORRECTED, INK, OBSERVED
from corrpipe.report.figures import is_uncertain, own_rows
from corrpipe.report.formatting import Json, is_open, printable
from corrpipe.report.presenter import Drawing

#: Any more names and intervals would hide each other.
MOST_NAMED = 10
_CURVE = "noise_by_"


def labeller_plots(result: Json) -> list[Drawing]:
    """A dot for each labeller or source whose rates are more than ranges, if there are several."""
    known = [each for each in result["noise_by"] if not is_open(each["rho_pos"])]
    caption = "Each has a dot, sized by its rows. The best are at the bottom left; the dashed line is chance."
    return [Drawing("The two rates of each, on its own rows", caption, partial(_dots, known))] * (
        len(known) > 1
    )


def time_plots(result: Json) -> list[Drawing]:
    """The positive labels over time, the rates along the age or another number, and the cases by period."""
    found, rows = [], own_rows(result)
    if "labels_over_time" in result["curves"]:
        caption = "The labels as given, with 95% intervals. A fall at the end can mean reports still to come."
        title = f"Positive labels, on the {rows}" + " and the test rows" * (
            "test_labels_over_time" in result["curves"]
        )
        found.append(Drawing(title, caption, partial(_shares, result)))
    for name in (key.removeprefix(_CURVE) for key in result["curves"] if key.startswith(_CURVE)):
        title = "The delay" if "periods" in result and name == "age" else f"The noise by {name}"
        found.append(
            Drawing(f"{title}, on the {rows}", "The band is the 95% interval.", partial(_along, result, name))
        )
    if "periods" in result:
        caption = "By when the row began. The gap is cases that are late, or never reported."
        found.append(Drawing(f"Cases by period, among the {rows}", caption, partial(_cases, result)))
    return found


def _dots(shown: list[Json], axes: Axes) -> None:
    """Plot the two noise rates against each other."""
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
            name = printable(each["name"])[:16]
            axes.annotate(name, at, (5, 4), textcoords="offset points", fontsize=8.5, color=INK)
    reach = min(max(0.6, 1.15 * max(x[0].max(), y[0].max())), 1.02)
    axes.set(
        xlim=(-0.02, reach), ylim=(-0.02, reach), xlabel=RATES["rho_neg"].title, ylabel=RATES["rho_pos"].title
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1, 0))


def _along(result: Json, name: str, axes: Axes) -> None:
    """Plot the share of each class that is labelled positive against the column `name`."""
    curve = {key: np.array(column) for key, column in result["curves"][_CURVE + name].items()}
    lines = [("Of true positives", CORRECTED, *(1 - curve[f"rho_pos{end}"] for end in ("", "_low", "_high")))]
    if curve["rho_neg_high"].any():
        lines.append(
            ("Of true negatives", ACCENT, *(curve[f"rho_neg{end}"] for end in ("", "_low", "_high")))
        )
    for label, colour, value, one, other in lines:
        axes.fill_between(curve["at"], one, other, color=colour, alpha=0.15, linewidth=0)
        axes.plot(curve["at"], value, "--" if is_uncertain(result) else "-", color=colour, label=label)
    axes.yaxis.set_major_formatter(PercentFormatter(1, 0))
    xlabel = "Days since the row began" if "periods" in result and name == "age" else name
    axes.set(ylim=(-0.02, 1.02), xlabel=xlabel, ylabel="Share labelled positive")


def _shares(result: Json, axes: Axes) -> None:
    own = "Training rows" if "test" in result else "Labelled rows"
    curves = {"labels_over_time": (own, CORRECTED), "test_labels_over_time": ("Test rows", ACCENT)}
    for name, (label, colour) in curves.items():
        if curve := result["curves"].get(name):
            at = np.array(curve["day"], int).astype("datetime64[D]") if "day" in curve else curve["at"]
            axes.vlines(at, curve["low"], curve["high"], colour, alpha=0.35, linewidth=1.5)
            axes.plot(at, curve["share"], "o-", color=colour, markersize=3, linewidth=1.2, label=label)
    if "day" in result["curves"]["labels_over_time"]:
        axes.xaxis.set_major_locator(locator := AutoDateLocator(maxticks=8))  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(ylim=(0, None), ylabel="Share labelled positive")


def _cases(result: Json, axes: Axes) -> None:
    periods, places = result["periods"], np.arange(len(result["periods"]))
    value, low, high = ([each["cases"][part] for each in periods] for part in ("value", "low", "high"))
    axes.bar(places, [each["reported"] for each in periods], color=OBSERVED, alpha=0.6, label="Reported")
    axes.vlines(places, low, high, CORRECTED, alpha=0.5, linewidth=2, label="Interval")
    if not is_uncertain(result):
        axes.plot(places, value, "o", color=CORRECTED, markersize=4, label="Estimated")
    named = places[:: -(1 + len(places) // 6)]
    axes.set_xticks(named, [periods[at]["period"] for at in named])
    axes.xaxis.grid(False)
    axes.set(ylabel="Cases")
