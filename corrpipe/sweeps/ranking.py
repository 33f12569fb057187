"""Ranking trials without clean labels.

Corrected figures cannot do it: the trial that assumes most noise looks best. Observed AUC can, since it is
an increasing affine function of the true AUC for all models that face the same labels (Menon et al.,
Corollary 3). So can checked rows. No `true` figure is read here.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, variance
from typing import Any

import numpy as np

from corrpipe.sweeps.records import FinishedTrial

Z = 1.96
#: Figures this close differ by rounding alone.
LEVEL = 1e-9


@dataclass(frozen=True)
class Yardstick:
    """The figure to rank by: `auc_observed`, or a metric that checked rows measured."""

    name: str = "auc_observed"
    greater_is_better: bool = True

    def of(self, trial: FinishedTrial) -> float:
        metrics = trial.result["metrics"]
        return float(
            metrics["auc"]["observed"] if self.name == "auc_observed" else metrics[self.name]["value"]
        )


OBSERVED_AUC = Yardstick()


@dataclass(frozen=True)
class Candidate:
    """The finished trials that differ only in their seed, by seed."""

    name: str
    params: Mapping[str, Any]
    trials: Mapping[int, FinishedTrial]

    @property
    def test(self) -> tuple[tuple[int, str], ...]:
        """Candidates are comparable if they sat the same test: the same seeds, on the same labels."""
        return tuple(sorted((seed, trial.labels) for seed, trial in self.trials.items()))

    def value(self, yardstick: Yardstick) -> float:
        return fmean(map(yardstick.of, self.trials.values()))

    def merit(self, yardstick: Yardstick) -> float:
        return round(self.value(yardstick), 12) * (1 if yardstick.greater_is_better else -1)


def rank(candidates: Sequence[Candidate], target: Yardstick | None) -> dict[str, Any]:
    """The leaderboard, best first. Ties keep their order. `target` is the trials' common measure, if any."""
    tests = [candidate.test for candidate in candidates]
    test = max(tests, key=lambda test: (len(test), tests.count(test)))
    rivals = [candidate for candidate in candidates if candidate.test == test]
    others = [candidate for candidate in candidates if candidate.test != test]
    yardstick = choose_yardstick([trial.result for each in rivals for trial in each.trials.values()], target)
    rivals.sort(key=lambda each: (-each.merit(yardstick), -each.merit(OBSERVED_AUC)))

    rows = []
    for candidate in rivals:
        ahead = sum(rival.merit(yardstick) > candidate.merit(yardstick) + LEVEL for rival in rivals)
        gap = None if candidate is rivals[0] else _gap(rivals[0], candidate, yardstick)
        tied = gap is not None and gap["low"] <= LEVEL
        rows.append(_row(candidate, yardstick) | {"rank": ahead + 1, "gap": gap, "tied_with_best": tied})
    notes = _tie_notes(rows, yardstick) + _test_notes(others, rivals[0])
    rows += [_row(each, yardstick) | {"rank": None, "gap": None, "tied_with_best": False} for each in others]
    return {
        "ranked_by": yardstick.name,
        "basis": basis(yardstick, len(test)),
        "notes": notes,
        "candidates": rows,
    }


def choose_yardstick(results: Sequence[Mapping[str, Any]], target: Yardstick | None) -> Yardstick:
    """Checked rows, if every result rests on a random sample of them; else observed AUC."""
    if all(result["verdict"] == "verified" for result in results):
        for yardstick in (target, Yardstick("err", False), Yardstick("ber", False)):
            if yardstick and all(result["metrics"].get(yardstick.name) for result in results):
                return yardstick
    return OBSERVED_AUC


def basis(yardstick: Yardstick, seeds: int = 1) -> str:
    averaged = f", averaged over {seeds} seeds" if seeds > 1 else ""
    if yardstick == OBSERVED_AUC:
        return (
            f"Ranked by observed AUC on held-out rows{averaged}. It orders models as the true AUC does, "
            "provided that the noise ignores the features."
        )
    return f"Ranked by {yardstick.name}, as the checked rows measure it{averaged}."


def _row(candidate: Candidate, yardstick: Yardstick) -> dict[str, Any]:
    trials = list(candidate.trials.values())
    figure: dict[str, Any] = {"value": None, "low": None, "high": None}
    if yardstick == OBSERVED_AUC:
        figure = _mean(
            [yardstick.of(each) for each in trials], [each.replicates[yardstick.name] for each in trials]
        )
        figure |= {"low": max(figure["low"], 0.0), "high": min(figure["high"], 1.0)}
    elif all(figures := [trial.result["metrics"].get(yardstick.name) for trial in trials]):
        figure = {part: fmean(each[part] for each in figures) for part in figure}
    run_ids = [trial.result["run_id"] for trial in trials]
    return {"name": candidate.name, "params": dict(candidate.params), **figure, "run_ids": run_ids}


def _gap(leader: Candidate, rival: Candidate, yardstick: Yardstick) -> dict[str, float]:
    """The leader's advantage, paired by seed and by resample."""
    sign = 1 if yardstick.greater_is_better else -1
    pairs = [(trial, rival.trials[seed]) for seed, trial in leader.trials.items()]
    return _mean(
        [sign * (yardstick.of(one) - yardstick.of(two)) for one, two in pairs],
        [np.subtract(one.replicates[yardstick.name], two.replicates[yardstick.name]) for one, two in pairs],
    )


def _mean(values: Sequence[float], replicates: Sequence[Any]) -> dict[str, float]:
    """The mean over seeds, with a 95% interval.

    More seeds shrink the luck of training, but not the luck of the sample: they all see the same rows.
    """
    sampling = fmean(float(np.nanvar(each)) for each in replicates)
    training = variance(values) / len(values) if len(values) > 1 else 0.0
    value, reach = fmean(values), Z * math.sqrt(sampling + training)
    return {"value": value, "low": value - reach, "high": value + reach}


def _tie_notes(rows: Sequence[Mapping[str, Any]], yardstick: Yardstick) -> list[str]:
    best = rows[0]["name"]
    level = [row["name"] for row in rows[1:] if row["rank"] == 1]
    close = [row["name"] for row in rows[1:] if row["rank"] != 1 and row["tied_with_best"]]
    notes = []
    if level and yardstick == OBSERVED_AUC:
        notes.append(
            f"{best} ties with {_listed(level)}: they order the rows equally well, so the first in the grid "
            "is taken. Only checked rows can part them; see `corrpipe review`."
        )
    elif level:
        notes.append(f"{best} ties with {_listed(level)}, even on the checked rows.")
    if close:
        notes.append(f"{best} cannot be told apart from {_listed(close)}: the lead is within chance.")
    return notes


def _test_notes(others: Sequence[Candidate], best: Candidate) -> list[str]:
    short = [each.name for each in others if each.trials.keys() != best.trials.keys()]
    apart = [each.name for each in others if each.name not in short]
    notes = []
    if apart:
        notes.append(
            f"Not comparable with {best.name}, and so not ranked: {_listed(apart)}. Their rows, groups or "
            "labels differ, and a figure on other labels says nothing about which model is better."
        )
    if short:
        notes.append(f"Not ranked, because some of their seeds failed: {_listed(short)}.")
    return notes


def _listed(names: Sequence[str]) -> str:
    return "; ".join(names[:3]) + (f"; and {len(names) - 3} more" if len(names) > 3 else "")
