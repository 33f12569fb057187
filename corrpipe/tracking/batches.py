"""The batches on which a model has been monitored, as the store holds them."""

from datetime import datetime
from typing import Any

from corrpipe.tracking.connection import Connection
from corrpipe.tracking.endings import SUBJECT
from corrpipe.tracking.history import PastRun, past_runs

#: The tag that a model's own run shares with the runs of its batches.
MODEL_TAG = "model.fingerprint"
#: The subject of a batch's run is this and its table.
RUN_NAME = "monitor "


def batches_of(connection: Connection, model: str, run_id: str) -> list[dict[str, Any]]:
    """The batches of the model with this fingerprint, in the order in which each was first monitored.

    A batch has the figures of its last run. `run_id` is the run under way, which has logged its own.
    """
    runs = past_runs(connection, None, {"corrpipe.kind": "monitor", MODEL_TAG: model})
    finished = [run for run in reversed(runs) if run.status == "FINISHED"]
    this = [run for run in runs if run.id == run_id]
    last = {run.tags.get("data.fingerprint"): run for run in [*finished, *this]}
    return [_batch(run) | {"is_this": run.id == run_id} for run in last.values()]


def _batch(run: PastRun) -> dict[str, Any]:
    return {
        "name": run.tags.get(SUBJECT, run.name).removeprefix(RUN_NAME),
        "day": f"{datetime.fromtimestamp(run.started / 1000):%Y-%m-%d}",
        "verdict": run.tags.get("verdict", ""),
        "require": run.tags.get("require", ""),
        **{name: run.metrics.get(name) for name in ("rows", "moved")},
        **{name: run.figure(name) for name in ("prior", "precision", "recall")},
    }
