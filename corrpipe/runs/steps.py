"""From a plan to an outcome. Nothing here writes a file, or to the store."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats
from corrpipe.data.champion import measure_of
from corrpipe.data.preparing import Prepared, prepare
from corrpipe.data.trained_on import memory_of
from corrpipe.errors import Notice, Progress, silent
from corrpipe.learning.findings import Findings
from corrpipe.learning.label_memory import remember_labels
from corrpipe.learning.learners import learner_for
from corrpipe.learning.model import Predictor
from corrpipe.learning.provenance import stamped
from corrpipe.learning.rates_from import about_other_labels
from corrpipe.result import Challenge, Result
from corrpipe.review.cleaning import CleanLabels
from corrpipe.review.pool import Pool
from corrpipe.review.routing import TEST, UNLABELLED
from corrpipe.review.suspects import MOST_SUSPECTS, worst_first
from corrpipe.runs.backtest import learner_of, with_windows
from corrpipe.runs.cleaning import clean_labels
from corrpipe.spec.gate import failed_requirement
from corrpipe.spec.plan import Plan, flatten
from corrpipe.tables.names import beside

_EXAMPLE_ROWS = 100


@dataclass(frozen=True)
class Outcome:
    """What a run produced. `unmet` lists the `require` conditions that failed; `folder` holds its files."""

    result: Result
    model: Predictor | None
    suspects: pd.DataFrame
    pools: Mapping[str, Pool]
    replicates: Mapping[str, Floats]
    example: pd.DataFrame | None
    unmet: tuple[str, ...]
    inferred: pd.DataFrame | None
    clean: CleanLabels | None
    folder: Path | None = None
    registered: str | None = None


def train(plan: Plan, prepared: Prepared, progress: Progress = silent) -> Any:
    """The costly step, which plans with one `training_key` can share."""
    naming = prepared.backtest.spans[-1].naming() if prepared.backtest else nullcontext()
    with plan.running(), naming:
        return learner_of(plan, prepared).train(prepared.train, plan.recipe, progress, prepared.test)


def conclude(plan: Plan, prepared: Prepared, trained: Any, progress: Progress = silent) -> Outcome:
    """Estimate the noise, choose the threshold and measure the model; then run any earlier windows."""
    with plan.running():
        findings = learner_for(prepared.vocabulary).finish(
            trained, plan.recipe, unlabelled=prepared.unlabelled
        )
        result = with_windows(findings.result, plan, prepared, progress)
        return outcome_of(plan, prepared, replace(findings, result=result))


@dataclass(frozen=True)
class Job:
    """A table that has been read. `work` does the rest, and gives the outcome with the rows that it speaks
    of.
    """

    prepared: Prepared
    work: Callable[[], tuple[Prepared, Outcome]]


def job_in_memory(plan: Plan, progress: Progress = silent) -> Job:
    """Read the table, to train on it or to judge its own columns of scores."""
    progress("Reading the table")
    prepared = prepare(plan)

    def work() -> tuple[Prepared, Outcome]:
        if plan.reading.judges:
            with plan.running():
                findings = learner_for(prepared.vocabulary).judge(
                    prepared.train,
                    prepared.scores,
                    plan.recipe,
                    plan.threshold,
                    progress,
                    prepared.unlabelled,
                    plan.out_of_fold,
                )
                return prepared, outcome_of(plan, prepared, findings)
        trained = train(plan, prepared, progress)
        progress("Estimating the noise" + " and the true metrics" * plan.recipe.trains)
        return prepared, conclude(plan, prepared, trained, progress)

    return Job(prepared, work)


def params_of(plan: Plan, prepared: Prepared) -> dict[str, Any]:
    """The plan's params, and what the reader assumed."""
    return {**dict(flatten(prepared.assumed, "data.read.")), **plan.params}


def outcome_of(plan: Plan, prepared: Prepared, findings: Findings) -> Outcome:
    result, model, example = findings.result, findings.model, None
    if len(result.noise_by or ()) == 1 and findings.has_one_labeller:
        result = replace(
            result, noise_by=tuple(replace(each, name=prepared.roles.label) for each in result.noise_by or ())
        )
    if model is not None:
        model.extras = {**model.extras, "id": prepared.roles.id, "read": prepared.assumed}
        model.extras |= {"measure": measure_of(plan.settings), "label": plan.params.get("data.label")}
        columns = {name: column for name, (column, _) in prepared.roles.noise.items()}
        remember_labels(model, prepared.vocabulary, columns, plan.config.data.blank)
        if plan.config.tracking.rows:
            identity = prepared.identity
            ids = identity.ids if identity.total is None else None  # An excerpt's are no random sample.
            model.extras["trained_on"] = memory_of(model, prepared.train.columns, ids, identity.size)
        example = prepared.train.columns.head(_EXAMPLE_ROWS).copy()
    notices = list(dict.fromkeys([*plan.notices, *prepared.notices, *result.warnings]))
    notices += about_other_labels(plan.recipe.earlier, prepared.vocabulary, prepared.roles.label)
    if (rows := prepared.identity.size) > MOST_SUSPECTS:
        message = f"suspects.csv holds the {MOST_SUSPECTS:,} most suspect of the {rows:,} rows."
        notices.append(Notice("suspects_capped", message))
    if model is not None and model.encoder.text is not None and not plan.config.tracking.rows:
        notices.append(model.encoder.text.holdings)
    if "beats" in plan.config.require:
        champion = replace(result.champion or Challenge(None), model=prepared.champion)
        result = replace(result, champion=champion)
        if prepared.champion is None:
            message = f"There is no {plan.config.require['beats']} yet, so require.beats passes."
            notices.append(Notice("no_champion", message))
    unmet = plan.gate.unmet(result.to_dict())
    notices += map(failed_requirement, unmet)
    result = replace(result, positive_label=prepared.vocabulary.positive_label)
    result = replace(result, params=params_of(plan, prepared), warnings=tuple(dict.fromkeys(notices)))
    tested = prepared.sets[TEST].identity.fingerprint if TEST in prepared.sets else None
    result = stamped(result, plan.recipe, prepared.identity.fingerprint, tested)
    text = prepared.roles.text if model is None else model.encoder.text_names
    return Outcome(
        result=result,
        model=model,
        suspects=_suspects(prepared, findings, text),
        pools=findings.pools,
        replicates=findings.replicates,
        example=example,
        unmet=unmet,
        inferred=_inferred(prepared, findings),
        clean=clean_labels(plan, prepared, findings),
    )


def _inferred(prepared: Prepared, findings: Findings) -> pd.DataFrame | None:
    """Every training row's likeliest true label with its probability, in the table's order."""
    if UNLABELLED not in prepared.sets:
        return None
    others = prepared.sets[UNLABELLED].identity
    rows = np.append(prepared.identity.rows, others.rows)
    inferred = findings.inferred(
        np.concatenate([findings.posterior, findings.posterior_of_unlabelled]).round(6)
    )
    columns: dict[str, Any] = {"row": rows}
    if (name := prepared.roles.id) is not None:
        ids = pd.concat([prepared.identity.ids, others.ids])
        columns[beside(name, ["row", *inferred])] = ids.array
    frame = pd.DataFrame(columns | inferred)
    if prepared.scores:  # A caller's scores are not known for the other rows.
        return frame[: prepared.identity.size]
    return frame.sort_values("row") if others.size else frame


def _suspects(prepared: Prepared, findings: Findings, text: Sequence[str]) -> pd.DataFrame:
    """The most suspect rows, worst first; ties go by row."""
    worst = worst_first(findings.suspicion, MOST_SUSPECTS)
    found = findings.about_suspects(worst)
    columns: dict[str, Any] = {"row": prepared.identity.rows[worst]}
    for name, column in ((prepared.roles.id, prepared.identity.ids), (prepared.roles.label, prepared.given)):
        if name is not None and column is not None:
            columns[beside(name, [*columns, *found])] = column.array.take(worst)
    columns |= found
    for name in text:
        columns[beside(name, columns)] = prepared.train.columns[name].array.take(worst)
    return pd.DataFrame(columns)
