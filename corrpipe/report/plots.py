"""The plots of a yes/no model's scores. Each is offered only if the result holds its columns."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from corrpipe.contracts import Floats
from corrpipe.glossary import RATES, title_of
from corrpipe.report.canvas import ACCENT, CORRECTED, INK, OBSERVED, SERIES, percent_tick
from corrpipe.report.figures import is_uncertain, is_verified, on_own_rows, rate
from corrpipe.report.formatting import Json, is_open, is_share, level, percent, quoted
from corrpipe.report.presenter import Drawing

_UNIT = (-0.02, 1.02)
#: A rate's line is drawn only if it spans this share of the measure's interval. A flat line beside a wide
#: interval would pass for certainty.
LEAST_EXPLAINED = 0.25
#: The floor and the ceiling are drawn only if they are this near to the rates that the text states.
SAME_RATE = 0.005


def model_plots(result: Json) -> list[Drawing]:
    columns, where, found = result["curves"].get("thresholds", {}), _where(result), []
    caveat = "A dashed curve is only one of many that fit the data." * is_uncertain(result)
    if {"measure", "measure_observed"} & columns.keys():
        caption = "A row is flagged if its score reaches the threshold."
        found.append(Drawing(f"Choice of threshold{where}", f"{caption} {caveat}", partial(_measure, result)))
    if {"fpr", "fpr_observed"} & columns.keys():
        caption = "Closer to the top left is better. The dots mark the threshold."
        found.append(Drawing(f"ROC curve{where}", caption, partial(_roc, result)))
    if "precision" in columns:
        caption = "Closer to the top right is better."
        found.append(Drawing(f"Precision and recall{where}", caption, partial(_precision, result)))
    return found


def noise_plots(result: Json) -> list[Drawing]:
    """How the noise was read from the scores, and what hangs on it. Checks leave neither to show."""
    if is_verified(result):
        return []
    where, found = _where(result), []
    if result["curves"].get("calibration") and _ends_are_the_rates(result):
        found.append(Drawing(f"Floor and ceiling{where}", _ends_caption(result), partial(_ends, result)))
    for name, figure in list(on_own_rows(result).metrics.items())[:1]:
        for varied, columns in result["sensitivity"].items():
            if np.ptp(columns.get(name, 0)) > LEAST_EXPLAINED * (figure["high"] - figure["low"]):
                caption = f"The line moves only {varied}, within the band of the figure's whole interval."
                draw = partial(_sensitivity, result, varied, name)
                found.append(Drawing(f"Sensitivity to {varied}{where}", caption, draw))
    return found


def _where(result: Json) -> str:
    """The end of a title, which names the score and the rows. No plot is of the test rows."""
    own = on_own_rows(result)
    return f" of {quoted(own.name)}" * bool(own.name) + f", on the {own.rows}"


def _ends_are_the_rates(result: Json) -> bool:
    """Whether the floor and the ceiling show the stated rates. Those of pseudo-labels do not."""
    (floor, ceiling), noise = result["score_range"], result["noise"]
    gaps = {"rho_neg": floor, "rho_pos": 1 - ceiling}
    return all(
        not noise.get(name) or abs(noise[name]["value"] - gap) < SAME_RATE for name, gap in gaps.items()
    )


def _ends_caption(result: Json) -> str:
    start = "Each dot is a group of rows, with its 95% interval; groups are smaller at the ends."
    floor, ceiling = result["score_range"]
    if is_uncertain(result):
        return (
            f"{start} Where an end does not level off, noise cannot be told from overlap between the classes."
        )
    if floor <= 0 and ceiling >= 1:
        return f"{start} No noise is taken to lift the floor or to lower the ceiling."
    return f"{start} With clean labels, the clearest rows would reach 0% and 100%; the gaps show the noise."


def _ends(result: Json, axes: Axes) -> None:
    curve = _arrays(result["curves"]["calibration"])
    places = (np.arange(len(curve["score"])) + 0.5) / len(curve["score"])
    axes.vlines(places, curve["low"], curve["high"], color=CORRECTED, alpha=0.35, linewidth=1.4)
    axes.plot(places, curve["label_rate"], "o", color=CORRECTED, markersize=4, label="Given labels")
    if curve["score"].min() >= 0 and curve["score"].max() <= 1:
        axes.plot(places, curve["score"], color=INK, linewidth=1, label="Score")
    floor, ceiling = result["score_range"]
    for name, end, colour in (("Floor", floor, SERIES[2]), ("Ceiling", ceiling, ACCENT)):
        if not is_uncertain(result):
            axes.axhline(end, color=colour, linestyle="--", linewidth=1.2, label=f"{name} {percent(end)}")
    axes.set_xticks([0.1, 0.9], ["lowest", "highest"])
    axes.xaxis.grid(False)
    axes.yaxis.set_major_formatter(percent_tick)
    top = max(curve["high"].max(), ceiling)
    scale = 1 if top > 0.3 else 1.1 * top  # Few positives may be labelled at all.
    axes.set_ylim(-0.02 * scale, 1.02 * scale)
    axes.set(xlim=(0, 1), xlabel="Groups of rows, in order of score", ylabel="Share labelled positive")


def _roc(result: Json, axes: Axes) -> None:
    axes.plot([0, 1], [0, 1], color=OBSERVED, linewidth=0.6, linestyle=":")
    _both(result, axes, "fpr", "recall")
    axes.set(xlim=_UNIT, ylim=_UNIT, xlabel="False positive rate", ylabel="Recall")


def _precision(result: Json, axes: Axes) -> None:
    _both(result, axes, "recall", "precision")
    axes.set(xlim=_UNIT, ylim=_UNIT, xlabel="Recall", ylabel="Precision")


def _both(result: Json, axes: Axes, x: str, y: str) -> None:
    """The observed and the true curve, each with a dot at the threshold."""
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


def _measure(result: Json, axes: Axes) -> None:
    columns, measure = _arrays(result["curves"]["thresholds"]), result["correction"]["measure"]
    for suffix, style in _styles(result).items():
        if "measure" + suffix in columns:
            axes.plot(columns["threshold"], columns["measure" + suffix], **style)
    used, best, plain = result["threshold"], result["best_threshold"], result["uncorrected_threshold"]
    axes.axvline(used, color=ACCENT, linewidth=1.3, label=f"Used {level(used)}")
    name, other = ("Uncorrected", plain) if used == best else ("Advised", best)
    if other != used:
        axes.axvline(other, color=INK, linewidth=1, linestyle=":", label=f"{name} {level(other)}")
    axes.set(xlabel="Threshold")
    metric_axis(axes, measure)


def _sensitivity(result: Json, varied: str, measure: str, axes: Axes) -> None:
    columns, stated = _arrays(result["sensitivity"][varied]), result["metrics"][measure]
    axes.axhspan(stated["low"], stated["high"], color=CORRECTED, alpha=0.12, linewidth=0, label="Interval")
    axes.plot(columns[varied], columns[measure], color=CORRECTED, label="At that rate")
    if (figure := rate(result, varied)) and not is_open(figure) and not is_open(stated):
        axes.plot(figure["value"], stated["value"], "o", color=CORRECTED, label="Stated")
    axes.xaxis.set_major_formatter(percent_tick)
    axes.set(xlabel=RATES[varied].title)
    metric_axis(axes, measure)


def metric_axis(axes: Axes, metric: str) -> None:
    """Name the upright axis after a metric, and write its numbers as the text does."""
    axes.set_ylabel(title_of(metric))
    if is_share(metric):
        axes.yaxis.set_major_formatter(percent_tick)


def _styles(result: Json) -> dict[str, Json]:
    """How to draw the observed and the true line, by the suffix of their columns."""
    true = {"color": CORRECTED, "label": "True"}
    if is_uncertain(result):
        true |= {"label": "True?", "linestyle": "--"}
    return {"_observed": {"color": OBSERVED, "label": "Observed", "linewidth": 3.2, "alpha": 0.6}, "": true}


def _arrays(columns: Json) -> dict[str, Floats]:
    return {name: np.array(column, dtype=float) for name, column in columns.items()}
