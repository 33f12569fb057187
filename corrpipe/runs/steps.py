"""From prepared data to an outcome. Nothing here touches a file or the store."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.contracts import Floats
from corrpipe.data.preparing import Prepared
from corrpipe.data.roles import beside
from corrpipe.errors import Notice
from corrpipe.learning import fitting
from corrpipe.learning.evaluation import judge
from corrpipe.learning.model import Model
from corrpipe.result import Result
from corrpipe.review.drawing import Pool
from corrpipe.spec.plan import Plan, flatten
from corrpipe.threads import bounded_pools

MAX_SUSPECTS = 100_000
_EXAMPLE_ROWS = 100

Progress = Callable[[str], None]


@dataclass(frozen=True)
class Outcome:
    """What a run produced. `unmet` lists the `require` conditions that failed; `folder` holds its files."""

    result: Result
    model: Model | None
    suspects: pd.DataFrame
    pool: Pool
    fingerprint: str
    replicates: Mapping[str, Floats] = field(default_factory=dict)
    example: pd.DataFrame | None = None
    unmet: tuple[str, ...] = ()
    folder: Path | None = None
    registered: str | None = None
    partitioned: bool = False


def train(plan: Plan, prepared: Prepared, progress: Progress | None = None) -> fitting.Trained:
    """The costly step, which plans with one `training_key` can share."""
    with plan.settings.locating(), bounded_pools(plan.recipe.threads):
        return fitting.train(prepared.train, plan.recipe, progress)


def conclude(plan: Plan, prepared: Prepared, trained: fitting.Trained) -> Outcome:
    """Estimate the noise, choose the threshold, and measure the model."""
    with plan.settings.locating(), bounded_pools(plan.recipe.threads):
        fit = fitting.finish(trained, prepared.train, plan.recipe, prepared.test)
    return outcome_of(plan, prepared, fit)


def outcome_of(plan: Plan, prepared: Prepared, fit: fitting.Fit) -> Outcome:
    fit.model.extras = {**fit.model.extras, "id": prepared.roles.id, "read": prepared.assumed}
    outcome = _outcome(plan, prepared, fit.result, fit.suspicion, fit.pool)
    example = prepared.train.features.head(_EXAMPLE_ROWS).copy()
    return replace(outcome, model=fit.model, replicates=fit.replicates, example=example)


def judge_scores(plan: Plan, prepared: Prepared, progress: Progress | None = None) -> Outcome:
    """Measure the table's own score columns."""
    with plan.settings.locating(), bounded_pools(plan.recipe.threads):
        judged = judge(prepared.train, prepared.scores, plan.recipe, plan.threshold, progress)
    return _outcome(plan, prepared, judged.result, judged.suspicion, judged.pool)


def params_of(plan: Plan, prepared: Prepared) -> dict[str, Any]:
    """The plan's params, and what the reader assumed."""
    return {**dict(flatten(prepared.assumed, "data.read.")), **plan.params}


def _outcome(plan: Plan, prepared: Prepared, result: Result, suspicion: Floats, pool: Pool) -> Outcome:
    notices = [*plan.notices, *prepared.notices, *result.warnings]
    if (rows := prepared.identity.size) > MAX_SUSPECTS:
        message = f"suspects.csv holds the {MAX_SUSPECTS:,} most suspect of the {rows:,} rows."
        notices.append(Notice("suspects_capped", message))
    unmet = plan.gate.unmet(result.to_dict())
    notices += [Notice("requirement_failed", f"A requirement failed: {failure}.") for failure in unmet]
    result = replace(result, params=params_of(plan, prepared), warnings=tuple(dict.fromkeys(notices)))
    return Outcome(
        result, None, _suspects(prepared, suspicion), pool, prepared.identity.fingerprint, unmet=unmet
    )


def _suspects(prepared: Prepared, suspicion: Floats) -> pd.DataFrame:
    """The most suspect rows, worst first; ties go by row."""
    worst = np.arange(len(suspicion))
    if len(suspicion) > MAX_SUSPECTS:
        cut = np.partition(suspicion, -MAX_SUSPECTS)[-MAX_SUSPECTS]
        above = np.flatnonzero(suspicion > cut)
        worst = np.concatenate([above, np.flatnonzero(suspicion == cut)[: MAX_SUSPECTS - len(above)]])
    worst = worst[np.argsort(-suspicion[worst], kind="stable")]

    columns = {"row": prepared.identity.rows[worst]}
    for name, column in ((prepared.roles.id, prepared.identity.ids), (prepared.roles.label, prepared.given)):
        if name is not None and column is not None:
            columns[beside(name, [*columns, "suspicion"])] = column.array.take(worst)
    return pd.DataFrame({**columns, "suspicion": suspicion[worst]})
