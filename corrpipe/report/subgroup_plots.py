"""The pictures of the subgroups."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from corrpipe.glossary import RATES
from corrpipe.report.canvas import ACCENT, CORRECTED, OBSERVED, Drawing
from corrpipe.report.formatting import Json
from corrpipe.report.wording import main_rates

MOST_DRAWN, NAME_LENGTH = 24, 26


def subgroup_plots(result: Json) -> Iterator[Drawing]:
    """The title, caption and drawing function of a plot of the subgroups' priors, and of any own rates."""
    if "subgroups" not in result:
        return
    own = result["verdict"] == "verified" or "noise_by" in result
    caption = "The lines are 95% intervals. Where the verdict is uncertain, there is no dot."
    for name in ["prior", *(main_rates(result) if own else [])]:
        if result["noise"].get(name) and any(each["noise"].get(name) for each in result["subgroups"]):
            yield f"{RATES[name].title}, by subgroup", caption, partial(_forest, name=name)


def _forest(axes: Axes, result: Json, name: str) -> None:
    groups = [each for each in result["subgroups"] if each["noise"].get(name)][:MOST_DRAWN]
    for place, group in enumerate(groups):
        figure, colour = group["noise"][name], ACCENT if name in group["differs"] else CORRECTED
        axes.hlines(place, figure["low"], figure["high"], colour, alpha=0.6, linewidth=2)
        if group["verdict"] != "uncertain":
            axes.plot(figure["value"], place, "o", color=colour, markersize=5)
    if result["verdict"] != "uncertain":
        axes.axvline(result["noise"][name]["value"], color=OBSERVED, linestyle=":", label="All rows")
    axes.plot([], [], "o", color=ACCENT, markersize=5, label="Differs from the rest")
    names = ("".join(filter(str.isprintable, f"{each['column']}: {each['value']}")) for each in groups)
    shown = [each if len(each) <= NAME_LENGTH else f"…{each[1 - NAME_LENGTH :]}" for each in names]
    axes.set_yticks(np.arange(len(groups)), shown, fontsize=8)
    axes.set_position((0.34, 0.135, 0.625, 0.765))
    axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.set(ylim=(len(groups) - 0.5, -0.5), xlabel=RATES[name].title)
