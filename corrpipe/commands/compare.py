"""`corrpipe compare`: an experiment's finished runs in order of merit, from what the store holds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corrpipe.errors import InputError
from corrpipe.glossary import METRICS, NOISE
from corrpipe.ranking import choose_yardstick, observed_yardstick, rank
from corrpipe.result import FORMAT_VERSION
from corrpipe.spec.schema import Pipeline
from corrpipe.spec.settings import current_store, project_values
from corrpipe.tracking import Store
from corrpipe.tracking.endings import SUBJECT
from corrpipe.tracking.history import Experiment, PastRun, current_experiment, named_experiment, past_runs

#: Runs that differ only in these params are repeats of one candidate.
_REPEATS = ("seed", "compute.", "require.", "experiment")

#: Runs that differ only in their seed, the newest first.
Repeats = list[PastRun]


def compare_experiment(
    name: str | None, project: Path | None = None, uri: str | None = None
) -> dict[str, Any]:
    """`compare_runs` for the experiment of this name, or else for the project's default one."""
    store = current_store(project, uri)
    chosen = default_experiment(store, project) if name is None else named_experiment(store.connection, name)
    if chosen is None:
        raise InputError("This project has no runs yet. Start one with `corrpipe run`, or give --experiment.")
    return compare_runs(chosen.name, past_runs(store.connection, chosen.id))


def default_experiment(store: Store, project: Path | None) -> Experiment | None:
    """The latest run's experiment, or else the one that the project's pipeline file logs to."""
    named = project_values(project or Path.cwd()).get("experiment")
    usual = named or Pipeline.model_fields["experiment"].default
    return current_experiment(store.connection, store.journal, str(usual))


def compare_runs(experiment: str, runs: Sequence[PastRun]) -> dict[str, Any]:
    """What `corrpipe compare --json` prints. `runs` come newest first.

    Only runs on the same data, with checks that can be compared, are ranked against each other; `data`
    numbers those groups, the newest table first.
    Runs that differ only in their seed share a `name`, and the `rank` of their mean. Audits have no model to
    rank, and are only listed. Monitored batches are left out.
    """
    runs = [run for run in runs if run.tags["corrpipe.kind"] != "monitor"]
    finished = [
        run
        for run in runs
        if run.status == "FINISHED" and run.tags["corrpipe.kind"] != "sweep" and _observed(run) in run.metrics
    ]
    tables = _by_data(finished)
    groups = [group for table in tables for group in _by_checks(table)]
    differing = _differing(finished)
    rows = []
    for number, group in enumerate(groups, 1):
        # Of equals, the earliest leads, as it does in a sweep.
        group.sort(key=lambda repeats: repeats[-1].started)
        candidates = [[_row(run, differing) for run in repeats] for repeats in group]
        yardstick = choose_yardstick(candidates)
        for index, place in rank(candidates, yardstick, digits=9, level=0):
            ranked = {"data": number, "rank": place, "ranked_by": yardstick.name}
            rows += [ranked | row for row in candidates[index]]
    return {
        "format_version": FORMAT_VERSION,
        "experiment": experiment,
        "runs": rows,
        "audits": [
            _row(run, ()) | {"name": f"{run.params.get('data.label')} in {run.params.get('data.path')}"}
            for run in runs
            if run.status == "FINISHED" and run.tags["corrpipe.kind"] == "audit"
        ],
        "warnings": _warnings(
            len(tables), len(groups), sum(run.status in ("FAILED", "KILLED") for run in runs)
        ),
    }


def _observed(run: PastRun) -> str:
    """The name of the figure that can rank this run without checks, which tells its kind of label too."""
    return observed_yardstick(_row(run, ())).name


def _settings(run: PastRun) -> dict[str, str]:
    return {key: value for key, value in run.params.items() if not key.startswith(_REPEATS)}


def _by_data(runs: Sequence[PastRun]) -> list[list[Repeats]]:
    """The runs, grouped by the data that they used (newest first), and within that by their settings.

    Under `inject` each seed has its own labels, so candidates share a group only if they used the same
    seeds.
    """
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
        data = frozenset((_fingerprint(run), run.params.get("data.group"), _observed(run)) for run in repeats)
        groups.setdefault(data, []).append(repeats)
    return list(groups.values())


def _by_checks(candidates: Sequence[Repeats]) -> list[list[Repeats]]:
    """The candidates of one table, in groups that one figure can rank.

    First come the verified ones, which their checks rank. The others are grouped by the checks that they
    learned from, the most checks first.
    """
    verified: list[Repeats] = []
    others: dict[Any, list[Repeats]] = {}
    for repeats in sorted(candidates, key=lambda repeats: -_checks(repeats[0])[0]):
        is_verified = all(run.tags.get("verdict") == "verified" for run in repeats)
        (verified if is_verified else others.setdefault(_checks(repeats[0]), [])).append(repeats)
    return [group for group in (verified, *others.values()) if group]


def _checks(run: PastRun) -> tuple[float, frozenset[tuple[str, str]]]:
    """How many checked rows a run had, and the params that name them."""
    named = frozenset(each for each in run.params.items() if each[0].startswith("data.verified"))
    return run.metrics.get("checked_rows", 0), named


def _is_repeat(run: PastRun, repeats: Repeats) -> bool:
    """Whether a run saw the same table and checks as `repeats`, whose settings differ only in the seed."""
    if any(key.startswith("inject.") for key in run.params):
        repeats = [each for each in repeats if each.params.get("seed") == run.params.get("seed")]
    return all((_fingerprint(each), _checks(each)) == (_fingerprint(run), _checks(run)) for each in repeats)


def _fingerprint(run: PastRun) -> str | None:
    return run.tags.get("data.fingerprint")


def _differing(runs: Sequence[PastRun]) -> list[str]:
    """The params in which the runs differ, apart from the read options."""
    settings = [_settings(run) for run in runs]
    keys = sorted({key for each in settings for key in each if not key.startswith("data.read.")})
    return [key for key in keys if len({each.get(key) for each in settings}) > 1]


def _row(run: PastRun, differing: Sequence[str]) -> dict[str, Any]:
    name = ", ".join(f"{key}={run.params[key]}" for key in differing if key in run.params)
    return {
        "run_id": run.id,
        "run_name": run.tags.get(SUBJECT, run.name),
        "name": name or ("the defaults" if differing else f"noise={run.params.get('noise')}"),
        "verdict": run.tags.get("verdict"),
        "require": run.tags.get("require"),
        "fingerprint": _fingerprint(run),
        "params": dict(run.params),
        "noise": {"name": run.params.get("noise"), **{rate: run.figure(rate) for rate in NOISE}},
        "metrics": {metric: run.figure(metric) for metric in METRICS},
    }


def _warnings(tables: int, groups: int, unfinished: int) -> list[dict[str, str]]:
    warnings = []
    if tables > 1:
        message = (
            f"These runs used different data: {tables} sets of rows, columns, groups or labels. "
            "Figures from different data cannot be compared, so each set is ranked on its own."
        )
        warnings.append({"code": "different_data", "message": message})
    if groups > tables:
        message = (
            "Checks teach a model to depart from the labels, which costs it in observed figures. So verified "
            "runs are ranked by their checks, and any other run only against those with the same checks."
        )
        warnings.append({"code": "different_checks", "message": message})
    if unfinished:
        message = f"Runs that failed or were stopped are left out: {unfinished}."
        warnings.append({"code": "unfinished_runs", "message": message})
    return warnings
