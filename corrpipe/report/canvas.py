"""The look of every plot, and its way into a page as inline SVG."""

import io
import re
import warnings
from typing import Any

import matplotlib
from markupsafe import Markup
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from corrpipe.report.presenter import Drawing

CORRECTED = "#0b63b6"
OBSERVED = "#8a929c"
ACCENT = "#c8500a"
TRACK = "#e3e7ec"
INK = "#1d2530"
SERIES = (CORRECTED, ACCENT, "#17845b", "#8453b8")

_STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # Text stays text: quicker to make, and the browser has more fonts.
    "text.parse_math": False,
    "text.usetex": False,
    "font.size": 9.5,
    "axes.edgecolor": "#c3c9d1",
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#edf0f3",
    "xtick.color": "#5b6572",
    "ytick.color": "#5b6572",
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    "lines.linewidth": 1.8,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


def percent_tick(share: float, _position: float) -> str:
    return f"{100 * share:z.3g}%"


def render(drawing: Drawing) -> Markup:
    """The plot as SVG. Its title keeps its element ids apart from other plots' on the page."""
    with matplotlib.rc_context(), warnings.catch_warnings():
        # Matplotlib warns of letters that its own font lacks, though the browser's fonts draw the text.
        warnings.simplefilter("ignore", UserWarning)
        matplotlib.rcdefaults()
        matplotlib.rcParams.update({**_STYLE, "svg.hashsalt": drawing.title})
        # Fixed margins, because a layout engine would draw everything twice.
        figure = Figure(figsize=drawing.size)
        axes = figure.add_axes((0.13, 0.135, 0.835, 0.765))
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 2.5, 5, 10]))
        drawing.draw(axes)
        figure.legend(loc="upper left", ncols=5, handlelength=1.5, columnspacing=1.1, handletextpad=0.5)
        buffer = io.StringIO()
        FigureCanvasSVG(figure).print_svg(  # type: ignore[no-untyped-call]
            buffer, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"])
        )
    svg = buffer.getvalue()
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
    return Markup(re.sub(r'<g id="[^"]*"', "<g", svg))
