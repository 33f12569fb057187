"""The pictures of a model's batches, one after another, against its training rows."""

from collections.abc import Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from corrpipe.report.canvas import ACCENT, CORRECTED, OBSERVED
from corrpipe.report.formatting import Json, abridged, printable
from corrpipe.report.presenter import Drawing

#: The characters that fit under the axis. Batches are named there while each can have `SHORTEST_NAME`.
AXIS_CHARACTERS, SHORTEST_NAME = 60, 10
#: The axis spans at least this share, so that a wobble of a point does not look like a fall.
LEAST_SPAN = 0.1


def batch_plots(batches: Sequence[Json], training: Json, titles: dict[str, str]) -> list[Drawing]:
    """A plot for each figure in `titles` that some batch has. The first one's caption serves them all."""
    names = [name for name in titles if any(each[name] for each in batches)]
    caption = "Lines are 95% intervals. A dotted one is an uncertain range."
    return [
        Drawing(
            f"{titles[name]}, on each batch's rows",
            caption * (name == names[0]),
            partial(_over_batches, batches=batches, name=name, reference=training.get(name)),
        )
        for name in names
    ]


def _over_batches(axes: Axes, batches: Sequence[Json], name: str, reference: Json | None) -> None:
    if reference:
        _reference(axes, reference)
    for place, batch in enumerate(batches, 1):
        if figure := batch[name]:
            colour, is_open = ACCENT if batch["is_this"] else CORRECTED, figure.get("source") == "uncertain"
            axes.vlines(place, figure["low"], figure["high"], colour, ":" if is_open else "-", linewidth=2)
            if is_open:
                axes.plot([place] * 2, [figure["low"], figure["high"]], "_", color=colour, clip_on=False)
            else:
                axes.plot(place, figure["value"], "o", color=colour, markersize=5, clip_on=False)
    axes.plot([], [], color=CORRECTED, label="Other batches")
    axes.plot([], [], color=ACCENT, label="This batch")
    if (room := AXIS_CHARACTERS // len(batches)) >= SHORTEST_NAME:
        names = [abridged(printable(each["name"]), room) for each in batches]
        axes.set_xticks(range(1, len(batches) + 1), names, fontsize=8.5)
    else:
        axes.xaxis.set_major_locator(MaxNLocator(10, integer=True, steps=[1, 2, 5, 10]))
        axes.set_xlabel("Batch, as numbered in the table")
    low, high = axes.get_ylim()
    # Where the share is small, a tenth of the whole would hide that it has doubled.
    more = max(min(LEAST_SPAN, high) - (high - low), 0) / 2
    axes.set(xlim=(0.5, len(batches) + 0.5), ylim=(max(low - more, 0), min(high + more, 1)))
    axes.yaxis.set_major_formatter(lambda share, _: f"{round(100 * share, 6):g}%")
    axes.grid(visible=False, axis="x")


def _reference(axes: Axes, figure: Json) -> None:
    """The training rows' figure as a line in a band, or only as a band if it is uncertain."""
    is_open, label = figure.get("source") == "uncertain", "Training rows"
    axes.axhspan(figure["low"], figure["high"], color=OBSERVED, alpha=0.18, lw=0, label=label * is_open)
    if not is_open:
        axes.axhline(figure["value"], color=OBSERVED, linestyle="--", linewidth=1.2, label=label)
