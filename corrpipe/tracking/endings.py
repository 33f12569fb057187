"""How a run ended, written into its tags and its name.

The name is all that MLflow shows in every view, and only about 20 characters of it, so the outcome leads.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

from corrpipe.errors import CannotSaveError, InputError, PluginError
from corrpipe.files import DiskError
from corrpipe.tables.names import shortened
from corrpipe.tracking import entries
from corrpipe.tracking.connection import TrackingError

if TYPE_CHECKING:
    from mlflow import MlflowClient

#: The tags that a name is made of: what was run, what sets a trial apart, how it ended, and why.
SUBJECT, DIFFERS, OUTCOME, REASON = "corrpipe.name", "corrpipe.differs", "outcome", "reason"
BEST = "best"
#: The outcomes that are not verdicts.
FAILED, STOPPED, UNMET, UNREGISTERED = "failed", "stopped", "failed require", "not registered"
#: MLflow keeps 250 characters of a name, which the reason and the subject share.
PART_LENGTH = 100
#: The start of a message that says only where a setting was given, which would crowd the cause out of a name.
_PLACE = re.compile(r"\A(([^\n:]+, line \d+|--[\w-]+( [\w.]+)?|[a-z_]+(\.[a-z_]+)+): )+")


@dataclass(frozen=True)
class BadEnding:
    """The MLflow status and the tags of a run that did not finish."""

    status: str
    tags: Mapping[str, str]

    @classmethod
    def by(cls, error: BaseException) -> Self:
        """A failure for an exception; a stop for Ctrl-C, or for SIGTERM, which arrives as `SystemExit`."""
        if isinstance(error, KeyboardInterrupt):
            return cls.stopped("Ctrl-C interrupted it.")
        if not isinstance(error, Exception):
            return cls.stopped("Its process was told to stop, as by SIGTERM.")
        return cls._of("FAILED", FAILED, explain(error), error=str(error) or type(error).__name__)

    @classmethod
    def stopped(cls, reason: str) -> Self:
        return cls._of("KILLED", STOPPED, reason)

    @classmethod
    def _of(cls, status: str, outcome: str, reason: str, **more: str) -> Self:
        tags = entries.texts({OUTCOME: outcome, REASON: reason, **more})
        description = entries.as_markdown(f"This run {outcome}. {tags[REASON]}")
        return cls(status, {**tags, entries.DESCRIPTION: description})

    def write(self, client: "MlflowClient", run_id: str) -> None:
        client.set_terminated(run_id, self.status)
        rename(client, run_id, self.tags)


#: The ending of a run whose process is gone, and left no word.
VANISHED = BadEnding.stopped("Its process was killed, perhaps for want of memory, or it lost the store.")


def explain(error: Exception) -> str:
    """The error's message, after the name of its type unless corrpipe wrote that message."""
    if isinstance(error, MemoryError):
        return "The machine ran out of memory."
    foreseen = InputError | PluginError | CannotSaveError | TrackingError | DiskError
    is_own = (
        isinstance(error, foreseen) or type(error) is RuntimeError
    )  # A Dask worker's errors come as that.
    return str(error) if is_own and str(error) else f"{type(error).__name__}: {error}".removesuffix(": ")


def rename(client: "MlflowClient", run_id: str, changes: Mapping[str, str]) -> None:
    """Set these tags on a run, and name it by all its tags."""
    from mlflow.entities import RunTag

    run = client.get_run(run_id)
    # The run of an earlier corrpipe has only its name for a subject.
    changes = {SUBJECT: run.data.tags.get(SUBJECT, run.info.run_name or ""), **changes}
    client.log_batch(run_id, tags=[RunTag(*pair) for pair in changes.items()])
    client.update_run(run_id, name=name_of({**run.data.tags, **changes}, run_id))


def name_of(tags: Mapping[str, str], run_id: str = "") -> str:
    """A name such as `estimated · 1a2b3c4d · run on churn.csv`, with the reason if the run went wrong.

    In a sweep, a trial's own values come first, after a mark if it went wrong or is the best.
    """
    outcome, mark = tags.get(OUTCOME, ""), "★ " * (BEST in tags)
    if outcome in (FAILED, STOPPED, UNMET, UNREGISTERED):
        reason = shortened(_PLACE.sub("", tags.get(REASON, "")), PART_LENGTH)
        outcome, mark = f"{outcome}: {reason.removesuffix('.')}", f"✗ {mark}"
    if BEST in tags:
        outcome = f"best, {outcome}"
    first = [shortened(tags[DIFFERS], PART_LENGTH), outcome] if DIFFERS in tags else [outcome, run_id[:8]]
    return (mark + " · ".join(filter(None, [*first, shortened(tags[SUBJECT], PART_LENGTH)])))[:250]
