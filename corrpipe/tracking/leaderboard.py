"""An experiment's finished runs in order of merit, from what the store holds about them."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from corrpipe.result import FORMAT_VERSION, METRICS, RATES
from corrpipe.tracking.history import PastRun

#: Params that make a run a repeat of another, and not a rival.
_REPEATS = ("seed", "compute.", "require.", "experiment")
#: What checked rows rank by, in order of preference, each with the sign that makes more better.
_CHECKED = (("err", -1), ("ber", -1))
_OBSERVED = ("auc_observed", 1)

#: Runs that differ only in their seed, the newest first.
Repeats = list[PastRun]


def leaderboard(experiment: str, runs: Sequence[PastRun]) -> dict[str, Any]:
    """What `corrpipe compare --json` prints. `runs` come newest first.

    Only runs on the same data are ranked against each other; `data` numbers those groups, the newest first.
    Runs that differ only in their seed share a `name`, and the `rank` of their mean.
    """
    finished = [
        run
        for run in runs
        if run.status == "FINISHED" and run.tags["corrpipe.kind"] != "sweep" and "auc_observed" in run.metrics
    ]
    groups = _by_data(finished)
    differing = _differing(finished)
    rows = []
    for number, group in enumerate(groups, 1):
        ranked_by, sign = _yardstick(group)
        merits = [sign * round(_mean(repeats, ranked_by), 9) for repeats in group]
        # Of equals, the earliest leads, as it does in a sweep.
        for merit, repeats in sorted(
            zip(merits, group, strict=True), key=lambda m: (-m[0], m[1][-1].started)
        ):
            place = {
                "data": number,
                "rank": 1 + sum(other > merit for other in merits),
                "ranked_by": ranked_by,
            }
            rows += [{**place, **_row(run, differing)} for run in repeats]
    return {
        "format_version": FORMAT_VERSION,
        "experiment": experiment,
        "runs": rows,
        "warnings": _warnings(groups, [run for run in runs if run.status in ("FAILED", "KILLED")]),
    }


def _settings(run: PastRun) -> dict[str, str]:
    return {key: value for key, value in run.params.items() if not key.startswith(_REPEATS)}


def _by_data(runs: Sequence[PastRun]) -> list[list[Repeats]]:
    """Under `inject` each seed has its own labels, so rivals must have used the same set of them."""
    candidates: dict[Any, list[Repeats]] = {}
    for run in runs:
        versions = candidates.setdefault(frozenset(_settings(run).items()), [])
        repeats = next((each for each in versions if _is_repeat(run, each)), None)
        if repeats is None:
            versions.append([run])
        else:
            repeats.append(run)
    groups: dict[Any, list[Repeats]] = {}
    every = [repeats for versions in candidates.values() for repeats in versions]
    for repeats in sorted(every, key=lambda repeats: -repeats[0].started):
        data = frozenset((_fingerprint(run), run.params.get("data.group")) for run in repeats)
        groups.setdefault(data, []).append(repeats)
    return list(groups.values())


def _is_repeat(run: PastRun, repeats: Repeats) -> bool:
    """With the same settings, a run is a repeat unless its table has changed."""
    if any(key.startswith("inject.") for key in run.params):
        repeats = [each for each in repeats if each.params.get("seed") == run.params.get("seed")]
    return all(_fingerprint(each) == _fingerprint(run) for each in repeats)


def _fingerprint(run: PastRun) -> str | None:
    return run.tags.get("data.fingerprint")


def _yardstick(group: Sequence[Repeats]) -> tuple[str, int]:
    runs = [run for repeats in group for run in repeats]
    if all(run.tags.get("verdict") == "verified" for run in runs):
        for name, sign in _CHECKED:
            if all(name in run.metrics for run in runs):
                return name, sign
    return _OBSERVED


def _mean(repeats: Repeats, metric: str) -> float:
    """The mean over seeds, of each seed's newest run."""
    return fmean({run.params.get("seed"): run.metrics[metric] for run in reversed(repeats)}.values())


def _differing(runs: Sequence[PastRun]) -> list[str]:
    settings = [_settings(run) for run in runs]
    keys = sorted({key for each in settings for key in each if not key.startswith("data.read.")})
    return [key for key in keys if len({each.get(key) for each in settings}) > 1]


def _row(run: PastRun, differing: Sequence[str]) -> dict[str, Any]:
    name = ", ".join(f"{key}={run.params[key]}" for key in differing if key in run.params)
    return {
        "run_id": run.id,
        "run_name": run.name,
        "name": name or ("the defaults" if differing else f"noise={run.params.get('noise')}"),
        "verdict": run.tags.get("verdict"),
        "fingerprint": _fingerprint(run),
        "params": dict(run.params),
        "noise": {"name": run.params.get("noise"), **{rate: _figure(run.metrics, rate) for rate in RATES}},
        "metrics": {metric: _figure(run.metrics, metric) for metric in METRICS},
    }


def _figure(metrics: Mapping[str, float], name: str) -> dict[str, float] | None:
    if name not in metrics:
        return None
    parts = [part for part in ("low", "high", "observed", "true") if f"{name}_{part}" in metrics]
    return {"value": metrics[name], **{part: metrics[f"{name}_{part}"] for part in parts}}


def _warnings(groups: Sequence[Any], unfinished: Sequence[PastRun]) -> list[dict[str, str]]:
    warnings = []
    if len(groups) > 1:
        message = (
            f"These runs used different data: {len(groups)} sets of rows, columns, groups or labels. "
            "Figures from different data cannot be compared, so each set is ranked on its own."
        )
        warnings.append({"code": "different_data", "message": message})
    if unfinished:
        message = f"Runs that failed or were stopped are left out: {len(unfinished)}."
        warnings.append({"code": "unfinished_runs", "message": message})
    return warnings
