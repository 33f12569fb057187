"""The pictures in a run's report. Each is drawn only if the result holds its columns."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes

from corrpipe.contracts import Floats
from corrpipe.glossary import RATES, phrase_of, title_of
from corrpipe.report import wording
from corrpipe.report.canvas import ACCENT, CORRECTED, INK, OBSERVED, SERIES, Drawing, render
from corrpipe.report.formatting import Json, decimal, percent
from corrpipe.report.structure_plots import MOST_NAMED, structure_plots
from corrpipe.report.subgroup_plots import subgroup_plots
from corrpipe.report.time_plots import time_plots

_UNIT = (-0.02, 1.02)


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    svg: Markup


def run_plots(result: Json) -> list[Plot]:
    """Every plot that a run has data for, in the order of the page."""
    labels = [*time_plots(result, "Training rows"), *structure_plots(result, fewest_dots=1)]
    return drawn(result, [*subgroup_plots(result), *labels, *_score_plots(result)])


def audit_plots(result: Json) -> list[Plot]:
    """An audit's tables show its subgroups and labellers, so only a large crowd needs a picture."""
    return drawn(result, [*time_plots(result, "Labelled rows"), *structure_plots(result, MOST_NAMED + 1)])


def drawn(result: Json, drawings: Iterable[Drawing]) -> list[Plot]:
    def plot(title: str, caption: str, draw: Callable[[Axes, Json], None]) -> Plot:
        return Plot(title, caption, render(lambda axes: draw(axes, result), title))

    return [plot(*each) for each in drawings]


def _score_plots(result: Json) -> Iterator[Drawing]:
    curves = result["curves"]
    columns = curves.get("thresholds", {})
    caveat = (
        " The corrected curve is only one of many that fit the data." if wording.is_uncertain(result) else ""
    )
    if curves.get("calibration"):
        yield "Calibration, floor and ceiling", _calibration_caption(result), _calibration
    if {"measure", "measure_observed"} & columns.keys():
        name = phrase_of(result["correction"]["measure"])
        caption = f"How {name} moves with the score from which a row counts as positive."
        yield "Choice of threshold", caption + caveat, _measure
    if {"fpr", "fpr_observed"} & columns.keys():
        yield "ROC curve", f"Closer to the top left is better. The dots mark the threshold.{caveat}", _roc
    if "precision" in columns:
        caption = f"Closer to the top right is better. The dots mark the threshold.{caveat}"
        yield "Precision and recall", caption, _precision
    for rate, sweep in result["sensitivity"].items():
        if sweep.get(rate) and np.ptp(sweep[rate]) > 0:
            caption = "How the figures move with this rate, within their intervals."
            yield f"Sensitivity to {rate}", caption, partial(_sensitivity, rate=rate)


def _calibration_caption(result: Json) -> str:
    start = "Each dot is a group of rows, with its 95% interval; groups are smaller at the ends."
    floor, ceiling = result["score_range"]
    if wording.is_uncertain(result):
        return (
            f"{start} Where an end does not level off, noise cannot be told from overlap between the classes."
        )
    if floor <= 0 and ceiling >= 1:
        return f"{start} No noise is taken to lift the floor or to lower the ceiling."
    return f"{start} With clean labels, the clearest rows would reach 0% and 100%; the gaps are the noise."


def _calibration(axes: Axes, result: Json) -> None:
    curve = _arrays(result["curves"]["calibration"])
    places = (np.arange(len(curve["score"])) + 0.5) / len(curve["score"])
    axes.vlines(places, curve["low"], curve["high"], color=CORRECTED, alpha=0.35, linewidth=1.4)
    axes.plot(places, curve["label_rate"], "o", color=CORRECTED, markersize=4, label="Given labels")
    if curve["score"].min() >= 0 and curve["score"].max() <= 1:
        axes.plot(places, curve["score"], color=INK, linewidth=1, label="Score")
    floor, ceiling = result["score_range"]
    for name, level, colour in (("Floor", floor, SERIES[2]), ("Ceiling", ceiling, ACCENT)):
        label = f"{name}?" if wording.is_uncertain(result) else f"{name} {percent(level)}"
        axes.axhline(level, color=colour, linestyle="--", linewidth=1.2, label=label)
    axes.set_xticks([0.1, 0.9], ["lowest", "highest"])
    axes.xaxis.grid(False)
    axes.yaxis.set_major_formatter(_percent_tick)
    top = max(curve["high"].max(), ceiling)
    scale = 1 if top > 0.3 else 1.1 * top  # Few positives may be labelled at all.
    axes.set_ylim(-0.02 * scale, 1.02 * scale)
    axes.set(xlim=(0, 1), xlabel="Groups of rows, in order of score", ylabel="Share labelled positive")


def _roc(axes: Axes, result: Json) -> None:
    axes.plot([0, 1], [0, 1], color=OBSERVED, linewidth=0.6, linestyle=":")
    _both(axes, result, "fpr", "recall")
    axes.set(xlim=_UNIT, ylim=_UNIT, xlabel="False positive rate", ylabel="Recall")


def _precision(axes: Axes, result: Json) -> None:
    _both(axes, result, "recall", "precision")
    axes.set(xlim=_UNIT, ylim=_UNIT, xlabel="Recall", ylabel="Precision")


def _both(axes: Axes, result: Json, x: str, y: str) -> None:
    """The observed and the corrected curve, each with a dot at the threshold."""
    columns = _arrays(result["curves"]["thresholds"])
    chosen = np.abs(columns["threshold"] - result["threshold"]).argmin()
    for suffix, style in _styles(result).items():
        if x + suffix in columns and y + suffix in columns:
            xs, ys = columns[x + suffix], columns[y + suffix]
            shown = xs > 0 if y == "precision" else slice(None)  # Precision means nothing at no recall.
            axes.plot(xs[shown], ys[shown], **style)
            axes.plot(
                xs[chosen], ys[chosen], "o", color=style["color"], markeredgecolor="white", markersize=7
            )


def _measure(axes: Axes, result: Json) -> None:
    columns = _arrays(result["curves"]["thresholds"])
    for suffix, style in _styles(result).items():
        if "measure" + suffix in columns:
            axes.plot(columns["threshold"], columns["measure" + suffix], **style)
    used, best, plain = result["threshold"], result["best_threshold"], result["uncorrected_threshold"]
    axes.axvline(used, color=ACCENT, linewidth=1.3, label=f"Used {decimal(used)}")
    name, other = ("Uncorrected", plain) if used == best else ("Advised", best)
    if other != used:
        axes.axvline(other, color=INK, linewidth=1, linestyle=":", label=f"{name} {decimal(other)}")
    axes.set(xlabel="Threshold", ylabel=title_of(result["correction"]["measure"]))


def _sensitivity(axes: Axes, result: Json, rate: str) -> None:
    columns = _arrays(result["sensitivity"][rate])
    colours = dict(zip(("auc", "f1", "err", "ber"), SERIES, strict=True))
    colours.setdefault(result["measure"], INK)
    for name, colour in colours.items():
        if name not in columns:
            continue
        label, dashes = title_of(name).split(" (")[0], "--" if name == "ber" else "-"
        axes.plot(columns[rate], columns[name], color=colour, linestyle=dashes, label=label)
        if (stated := result["metrics"].get(name)) and not wording.is_uncertain(result):
            axes.plot(result["noise"][rate]["value"], stated["value"], "o", color=colour, markersize=4)
    figure = result["noise"].get(rate)
    if figure and not wording.is_open(result, rate):
        axes.axvline(figure["value"], color=INK, linewidth=1, linestyle=":")
    bottom, top = axes.get_ylim()
    axes.xaxis.set_major_formatter(_percent_tick)
    axes.set(ylim=(min(bottom, 0), max(top, 1)), xlabel=RATES[rate].title, ylabel="Corrected figure")


def _styles(result: Json) -> dict[str, Json]:
    """How to draw the observed and the corrected line, by the suffix of their columns."""
    corrected = {"color": CORRECTED, "label": "Corrected"}
    if wording.is_uncertain(result):
        corrected |= {"label": "Corrected?", "linestyle": "--"}
    return {
        "_observed": {"color": OBSERVED, "label": "Observed", "linewidth": 3.2, "alpha": 0.6},
        "": corrected,
    }


def _percent_tick(share: float, _position: float) -> str:
    return f"{100 * share:.3g}%"


def _arrays(columns: Json) -> dict[str, Floats]:
    return {name: np.array(column, dtype=float) for name, column in columns.items()}
