"""The nested run of each trial: recording it, and finding it again when a sweep resumes."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from corrpipe.cluster.client import ClusterError
from corrpipe.data.preparing import Prepared
from corrpipe.files import DiskError
from corrpipe.redaction import redact
from corrpipe.runs.recording import record
from corrpipe.runs.steps import params_of
from corrpipe.spec.plan import Plan
from corrpipe.sweeps.execution import Finish
from corrpipe.sweeps.grid import Trial, plans_of
from corrpipe.sweeps.records import FailedTrial, FinishedTrial
from corrpipe.tracking import Run, Store, TrackingError
from corrpipe.tracking.endings import DIFFERS, explain
from corrpipe.tracking.history import past_runs

_NUMBER = "corrpipe.trial"
#: Faults that would fail every later trial too. They stop the sweep, which can then resume.
_NOT_THE_TRIAL = (TrackingError, DiskError, ClusterError)


@dataclass(frozen=True)
class TrialRuns:
    """The nested runs of a sweep's `parent` run."""

    store: Store
    parent: Run

    def record(self, trial: Trial, finish: Finish) -> FinishedTrial | FailedTrial:
        """Call `finish` inside a nested run, and log its outcome. If it raises, only this trial fails."""
        run, tags = None, {_NUMBER: trial.number, DIFFERS: trial.differs}
        try:
            with self.store.start_run(
                self.parent, params=trial.params, kind="trial", name=trial.name, tags=tags
            ) as run:
                prepared, outcome = finish()
                (plan,) = plans_of([trial])
                run.log_values(params=params_of(plan, prepared))
                outcome = record(run, plan, prepared, outcome, None)
                replicates = {name: values.tolist() for name, values in outcome.replicates.items()}
                labels = _labels_digest(plan, prepared)
                finished = FinishedTrial(outcome.result.to_dict(), labels, replicates, outcome.unmet)
                finished.save(self._file(run.id))
        except Exception as error:
            if run is None or isinstance(error, _NOT_THE_TRIAL):
                raise
            return FailedTrial(trial.name, run.id, trial.params, redact(explain(error)))
        return finished

    def recover(self) -> dict[int, FinishedTrial]:
        """The trials that already finished, by number. Other attempts are deleted, to be made again."""
        found: dict[int, FinishedTrial] = {}
        children = {"mlflow.parentRunId": self.parent.id}
        for past in past_runs(self.store.connection, self.parent.experiment_id, children):
            if past.status == "FINISHED" and (finished := FinishedTrial.load(self._file(past.id))):
                found[int(past.tags[_NUMBER])] = finished
            else:
                self.store.delete_run(past.id)
        return found

    def _file(self, run_id: str) -> Path:
        return self.store.journal.files(run_id).parent / "trial.json"


def _labels_digest(plan: Plan, prepared: Prepared) -> str:
    """A hash of the rows, labels, groups and checks that a trial is evaluated on.

    The features are left out, so that trials on different columns can be compared.
    """
    noise, data = plan.recipe.noise.instance, plan.config.data
    digest = hashlib.sha256(repr((data.group, data.verified, *plan.reading.columns, *data.pair)).encode())
    rows = prepared.train
    for values in (
        prepared.identity.rows,
        *((rows.labels, rows.weight) if data.classes else rows.masses(noise)),
    ):
        digest.update(np.ascontiguousarray(values, dtype=np.float64).data)
    return digest.hexdigest()[:32]
