"""The picture of the labels over time."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import PercentFormatter

from corrpipe.report.canvas import ACCENT, CORRECTED, Drawing
from corrpipe.report.formatting import Json


def time_plots(result: Json, rows: str) -> Iterator[Drawing]:
    """The plot's title, caption and drawing function, if the result has its curve of these `rows`."""
    if "labels_over_time" in result["curves"]:
        caption = "The labels as given, with 95% intervals. A fall at the end can mean reports still to come."
        yield "Positive labels over time", caption, partial(_shares, rows=rows)


def _shares(axes: Axes, result: Json, rows: str) -> None:
    curves = {"labels_over_time": (rows, CORRECTED), "test_labels_over_time": ("Test rows", ACCENT)}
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
