"""The columns behind the report's pictures."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from corrpipe.contracts import Floats, Ints
from corrpipe.inference.estimate import NoiseEstimate, View
from corrpipe.inference.figures import UNMET, metric_values
from corrpipe.inference.method import Method
from corrpipe.inference.scenario import Scenario
from corrpipe.inference.summary import Resampled, Summary
from corrpipe.maths.bootstrap import DRAWS, POINT
from corrpipe.maths.metrics import error_curves, precision
from corrpipe.maths.mixture import mixture_from_range, ratio, true_auc, true_rates
from corrpipe.result import Figures

Columns = dict[str, list[float]]
#: Turns binned values into the scale that the user sees.
Scale = Callable[[Floats], Floats]
#: The points of the two curves. They trade a picture's detail against a result's size, and move no figure.
GROUPS, MOST_POINTS = 20, 120


def calibration_curve(summary: Summary, labels: Resampled, scale: Scale) -> Columns:
    """Groups of rows, smaller towards both ends, where the floor and the ceiling show."""
    mass = labels.pos[POINT] + labels.neg[POINT]
    groups = int(np.clip(summary.rows // 40, 4, GROUPS))
    even = np.linspace(0, 1, groups, endpoint=False)
    shares = (even + (1 - np.cos(np.pi * even)) / 2) / 2
    starts = np.unique(np.searchsorted(np.cumsum(mass), shares * mass.sum(), side="right"))
    pos, total = (np.add.reduceat(each, starts, axis=1) for each in (labels.pos, labels.pos + labels.neg))
    rate = ratio(pos, total)
    low, high = np.quantile(rate[DRAWS], [0.025, 0.975], axis=0)
    scores = np.add.reduceat(mass * scale(summary.bins.centres), starts) / total[POINT]
    bounds = {"low": np.minimum(low, rate[POINT]), "high": np.maximum(high, rate[POINT])}
    return _columns({"score": scores, "label_rate": rate[POINT], **bounds})


def threshold_curve(method: Method, summary: Summary, labels: Resampled, view: View, scale: Scale) -> Columns:
    cuts = np.unique(np.linspace(0, len(summary.bins), MOST_POINTS).round().astype(int))
    scenario = view.scenario
    seen = error_curves(view.sample.pos[POINT], view.sample.neg[POINT])
    true = true_rates(*seen, scenario.alpha[POINT], scenario.beta[POINT])
    columns = {"threshold": scale(np.array([summary.bins.value_at(cut) for cut in cuts]))}
    for suffix, rates, prior in (
        ("", true, scenario.prior),
        ("_observed", error_curves(labels.pos[POINT], labels.neg[POINT]), labels.base_rate),
    ):
        fpr, fnr = (np.clip(rate[cuts], 0, 1) for rate in rates)
        priors = np.full(len(cuts), 0.5 if prior is None else prior[POINT])
        columns |= {f"fpr{suffix}": fpr, f"recall{suffix}": 1 - fnr}
        columns[f"measure{suffix}"] = method.measure.value(fpr, fnr, priors)
        if prior is not None:
            columns[f"precision{suffix}"] = precision(fpr, fnr, priors)
    return _columns(columns)


def sensitivity(
    method: Method, estimate: NoiseEstimate, noise: Figures, labels: Resampled, cuts: Ints
) -> dict[str, Columns]:
    """The metrics as each rate crosses its interval, widened to at least 5 points either way."""
    central = estimate.scenarios[0]
    floor_end, ceiling_end = method.noise.traits.ends
    names = ("rho_pos", "rho_neg") if method.has_flip_rates else ("beta", "alpha")
    varied = [name for name, end in zip(names, (ceiling_end, floor_end), strict=True) if end is None]
    curves = {}
    for name in varied or ["prior"]:
        if (figure := noise[name]) is None:
            continue
        low, high = max(min(figure.low, figure.value - 0.05), 0), max(figure.high, figure.value + 0.05)
        grid = np.linspace(max(low, 1e-3) if name == "prior" else low, min(high, 0.999), 15)
        scenario = _varied(central, name, grid)
        fpr, fnr = (rate[POINT] for rate in labels.rates(cuts))
        fpr, fnr = true_rates(fpr, fnr, scenario.alpha, scenario.beta)
        auc = true_auc(labels.auc[POINT], scenario.alpha, scenario.beta)
        auc, fpr, fnr = (np.clip(each, 0, 1) for each in (auc, fpr, fnr))
        values = metric_values(method, auc, fpr, fnr, scenario.prior)
        curves[name] = _columns({name: grid, **{key: each for key, each in values.items() if key != UNMET}})
    return curves


def _varied(central: Scenario, name: str, grid: Floats) -> Scenario:
    """The central scenario, with one rate at each value of the grid."""
    rates = {
        key: np.full(len(grid), rate[POINT]) for key, rate in central.rates().items() if rate is not None
    }
    rates[name] = grid
    base_rate = np.full(len(grid), central.base_rate[POINT])
    if name.startswith("rho"):
        rows = zip(base_rate, rates["rho_neg"], 1 - rates["rho_pos"], strict=True)
        rates["alpha"], rates["beta"] = np.array([mixture_from_range(*row) for row in rows]).T
    scenario = Scenario.of(central.noise.without_rates(), base_rate, rates["alpha"], rates["beta"])
    return replace(scenario, prior=grid) if name == "prior" else scenario


def _columns(columns: Mapping[str, Floats]) -> Columns:
    return {name: [float(f"{value:.6g}") for value in column] for name, column in columns.items()}
