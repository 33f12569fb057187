"""A sweep's leaderboard: which candidates can be ranked, their paired gaps, and notes on close calls."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, variance
from typing import Any

import numpy as np

from corrpipe.ranking import (
    LEVEL,
    OBSERVED_AUC,
    OBSERVED_ERR,
    Yardstick,
    choose_yardstick,
    mean_figure,
    observed_yardstick,
    rank,
)
from corrpipe.sweeps.records import FinishedTrial


@dataclass(frozen=True)
class Candidate:
    """The finished trials that differ only in their seed, keyed by that seed."""

    name: str
    params: Mapping[str, Any]
    trials: dict[int, FinishedTrial]

    @property
    def footing(self) -> tuple[tuple[int, str], ...]:
        """Its seeds, each with a hash of its labels. Candidates can be compared only if these are equal."""
        return tuple(sorted((seed, trial.labels) for seed, trial in self.trials.items()))

    @property
    def checks(self) -> int:
        """How many checked rows it had."""
        return int(self.results[0].get("checked", {}).get("rows", 0))

    @property
    def results(self) -> list[Mapping[str, Any]]:
        return [trial.result for trial in self.trials.values()]


def leaderboard(candidates: Sequence[Candidate], target: Yardstick | None) -> dict[str, Any]:
    """The `ranking` of a sweep's result. `target` is the trials' common measure, if any.

    Where the candidates differ in their labels, those with the most checked rows are the ones ranked.
    """
    footings = [candidate.footing for candidate in candidates]
    common = max(
        candidates, key=lambda each: (len(each.footing), each.checks, footings.count(each.footing))
    ).footing
    comparable = [candidate for candidate in candidates if candidate.footing == common]
    others = [candidate for candidate in candidates if candidate.footing != common]
    results = [each.results for each in comparable]
    yardstick = choose_yardstick(results, target)
    places = rank(results, yardstick, observed_yardstick(results[0][0]))
    ranked = [(comparable[index], place) for index, place in places]
    leader = ranked[0][0]

    rows = []
    for candidate, place in ranked:
        gap = None if candidate is leader else _gap(leader, candidate, yardstick)
        tied = gap is not None and gap["low"] <= LEVEL
        rows.append(_row(candidate, yardstick) | {"rank": place, "gap": gap, "tied_with_best": tied})
    notes = _tie_notes(rows, yardstick) + _unranked_notes(others, leader)
    rows += [_row(each, yardstick) | {"rank": None, "gap": None, "tied_with_best": False} for each in others]
    basis = _basis(yardstick, len(common))
    return {"ranked_by": yardstick.name, "basis": basis, "notes": notes, "candidates": rows}


def _basis(yardstick: Yardstick, seeds: int) -> str:
    """A sentence on what the candidates were ranked by."""
    averaged = f", averaged over {seeds} seeds" if seeds > 1 else ""
    if yardstick == OBSERVED_AUC:
        return (
            f"Ranked by observed AUC on held-out rows{averaged}. It orders models as the true AUC does, "
            "provided that the noise ignores the features."
        )
    if yardstick == OBSERVED_ERR:
        return (
            f"Ranked by the error rate against the given labels, on held-out rows{averaged}. It may favour a "
            "model that copies a confusion in the labels; checked rows would tell."
        )
    if yardstick.is_observed:
        return (
            f"Ranked by observed AUC among rows with the same noise{averaged}. Across such strata, a model "
            "would gain by learning the noise."
        )
    return f"Ranked by {yardstick.name}, as the checked rows measure it{averaged}."


def _row(candidate: Candidate, yardstick: Yardstick) -> dict[str, Any]:
    figure: Mapping[str, float | None] | None
    if all(map(yardstick.observes, candidate.results)):
        replicates = [trial.draws(yardstick.name) for trial in candidate.trials.values()]
        mean = _mean(list(map(yardstick.of, candidate.results)), replicates)
        figure = mean | {"low": max(mean["low"], 0.0), "high": min(mean["high"], 1.0)}
    else:
        figure = mean_figure(candidate.results, "metrics", yardstick.name)
    figure = figure or dict.fromkeys(("value", "low", "high"))
    run_ids = [result["run_id"] for result in candidate.results]
    return {"name": candidate.name, "params": dict(candidate.params), **figure, "run_ids": run_ids}


def _gap(leader: Candidate, other: Candidate, yardstick: Yardstick) -> dict[str, float]:
    """By how much the leader beats another candidate, with a 95% interval paired by seed and by resample."""
    pairs = [(trial, other.trials[seed]) for seed, trial in leader.trials.items()]
    return _mean(
        [yardstick.merit(one.result) - yardstick.merit(two.result) for one, two in pairs],
        [np.subtract(one.draws(yardstick.name), two.draws(yardstick.name)) for one, two in pairs],
    )


def _mean(values: Sequence[float], replicates: Sequence[Any]) -> dict[str, float]:
    """The mean of a figure over seeds, with a 95% interval.

    The variance between seeds is divided by their number. The sampling variance, from each seed's
    `replicates`, is not, since all seeds see the same rows.
    """
    sampling = fmean(float(np.nanvar(each)) for each in replicates)
    training = variance(values) / len(values) if len(values) > 1 else 0.0
    value, reach = fmean(values), 1.96 * math.sqrt(sampling + training)
    return {"value": value, "low": value - reach, "high": value + reach}


def _tie_notes(rows: Sequence[Mapping[str, Any]], yardstick: Yardstick) -> list[str]:
    """Sentences on the candidates that tie with the best one, or cannot be told from it."""
    best = rows[0]["name"]
    level = [row["name"] for row in rows[1:] if row["rank"] == 1]
    close = [row["name"] for row in rows[1:] if row["rank"] != 1 and row["tied_with_best"]]
    notes = []
    if level and yardstick.is_observed:
        notes.append(
            f"{best} ties with {_listed(level)}: they fit the labels equally well, so the first in the grid "
            "is taken. Only checked rows can part them; see `corrpipe review`."
        )
    elif level:
        notes.append(f"{best} ties with {_listed(level)}, even on the checked rows.")
    if close:
        notes.append(f"{best} cannot be told apart from {_listed(close)}: the lead is within chance.")
    return notes


def _unranked_notes(others: Sequence[Candidate], best: Candidate) -> list[str]:
    short = [each.name for each in others if each.trials.keys() != best.trials.keys()]
    apart = [each.name for each in others if each.name not in short]
    notes = []
    if apart:
        notes.append(
            f"Not comparable with {best.name}, and so not ranked: {_listed(apart)}. Their rows, groups, "
            "checks or labels differ, and a figure on other labels says nothing about which model is better."
        )
    if short:
        notes.append(f"Not ranked, because some of their seeds failed: {_listed(short)}.")
    return notes


def _listed(names: Sequence[str]) -> str:
    return "; ".join(names[:3]) + (f"; and {len(names) - 3} more" if len(names) > 3 else "")
