"""A project's MLflow store: starting and ending runs, finding them again, and the model registry."""

import signal
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from filelock import FileLock

from corrpipe.afterwards import afterwards
from corrpipe.files import explaining
from corrpipe.tracking import entries
from corrpipe.tracking.attempts import Attempt, noting, take_notes
from corrpipe.tracking.connection import Connection, TrackingError
from corrpipe.tracking.endings import OUTCOME, REASON, SUBJECT, VANISHED, BadEnding, name_of, rename
from corrpipe.tracking.experiments import open_experiment
from corrpipe.tracking.finding import Finder
from corrpipe.tracking.journal import Journal, JournalEntry
from corrpipe.tracking.registering import add_version
from corrpipe.tracking.run import Run

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import RunInfo

RunKind = Literal["run", "evaluate", "audit", "sweep", "trial", "monitor"]


class Store:
    """The MLflow store of the project in `folder`. `uri` is `tracking.uri`. Nothing is opened until
    needed.
    """

    def __init__(self, folder: Path, uri: str | None = None) -> None:
        self.project = folder.resolve()
        self.connection = Connection(self.project, uri)
        self.journal = Journal((self.project / "mlruns").resolve())
        database = self.connection.database
        is_own = database is not None and database.path == self.journal.folder / "mlflow.db"
        self._journal_name = "" if is_own else self.connection.name
        self.find = Finder(self.connection, self.journal, self._journal_name)

    @contextmanager
    def before_run(
        self, experiment: str, *, params: Mapping[str, Any], kind: RunKind, name: str
    ) -> Iterator[None]:
        """Track the block as a failed or killed run if it does not end well, and else not at all."""
        started, tags = int(time.time() * 1000), _own_tags(kind, name)
        attempt = Attempt(self._journal_name, experiment, started, entries.texts(params), tags)
        try:
            with sigterm_as_exit(), noting(attempt, self.journal.notes):
                yield
        except BaseException:
            afterwards(self._open_quietly)
            raise

    @contextmanager
    def start_run(
        self,
        within: str | Run,
        *,
        params: Mapping[str, Any],
        kind: RunKind = "run",
        name: str | None = None,
        tags: Mapping[str, Any] | None = None,
    ) -> Iterator[Run]:
        """A new run, within the experiment of this name or within a parent run.

        It ends as finished, as failed on an exception, or as killed on Ctrl-C or SIGTERM.
        """
        own_tags = {**_own_tags(kind, name), **entries.texts(tags or {})}
        if isinstance(within, Run):
            info = self._create_run(within.experiment_id, {**own_tags, "mlflow.parentRunId": within.id})
        else:
            info = self._create_run(self.open_experiment(within), own_tags)
        with self._running(info, kind) as run:
            run.log_values(params=params)
            yield run

    @contextmanager
    def resume_run(self, run_id: str, kind: RunKind) -> Iterator[Run]:
        with self.connection.client() as client:
            past = client.get_run(run_id)
        with self._running(past.info, kind) as run:
            with run.client() as client:
                client.update_run(run_id, status="RUNNING")
                for key in past.data.tags.keys() & {"error", OUTCOME, REASON, entries.DESCRIPTION}:
                    client.delete_tag(run_id, key)
                rename(client, run_id, {})
            yield run

    def delete_run(self, run_id: str) -> None:
        with self.connection.client() as client:
            client.delete_run(run_id)

    def open(self) -> None:
        """Create the store if need be, and tell it of the runs that ended without its knowing."""
        with explaining(self.journal.folder):
            self.journal.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.journal.folder).close()
        self.connection.open(create=True)
        with self.connection.client() as client:
            self._end_abandoned(client)
        for attempt in take_notes(self.journal.notes, self._journal_name):
            with suppress(Exception):  # What is wrong with its experiment need not stop this run.
                self._track(attempt)

    def open_experiment(self, name: str) -> str:
        """The id of the experiment, which is created if need be."""
        self.open()
        return open_experiment(self.connection, self.journal, name)

    def alias_lock(self) -> FileLock:
        """The lock that a run holds from its last look at an alias until it has moved it.

        It is shared by all who use one database file, and else by this project's runs.
        """
        database = self.connection.database
        return FileLock(f"{database.path if database else self.journal.folder / 'registry'}.aliases.lock")

    def register(self, run_id: str, name: str, alias: str | None = None) -> str:
        """Put the run's model in the registry as a new version, and return that version's URI."""
        try:
            with self.connection.client() as client:
                return add_version(client, run_id, name, alias)
        except TrackingError as error:
            folder = self.journal.files(run_id)
            raise TrackingError(f"{error}\nThe trained model and the result are kept in {folder}") from None

    @contextmanager
    def _running(self, info: "RunInfo", kind: RunKind) -> Iterator[Run]:
        """Yield the run, and record how the block ended, both in the store and in the journal."""
        run, run_id = self._run(info), info.run_id
        with sigterm_as_exit(), self.journal.at_work(run_id):
            try:
                yield run
                with run.client() as client:
                    rename(client, run_id, {})
                    client.set_terminated(run_id, "FINISHED")
            except BaseException as error:
                self._end_badly(run_id, error)
                raise
            if kind not in ("trial", "monitor"):  # Neither can be `latest`.
                self.journal.add(JournalEntry(run_id, kind, self._journal_name))
            self.journal.ended(run_id)

    def _end_badly(self, run_id: str, error: BaseException) -> None:
        """Say why the run ended, if the store listens. An error of the store's would hide the run's own."""
        with suppress(Exception), self.connection.client(impatient=True) as client:
            BadEnding.by(error).write(client, run_id)
            self.journal.ended(run_id)

    def _open_quietly(self) -> None:
        """`open`, on the way out of an error that nothing here may hide."""
        with suppress(Exception, KeyboardInterrupt):
            self.open()

    def _end_abandoned(self, client: "MlflowClient") -> None:
        from mlflow.exceptions import MlflowException

        for run_id in self.journal.abandoned():
            with suppress(MlflowException):  # It belongs to another store.
                info = client.get_run(run_id).info
                if info.status == "RUNNING" and info.lifecycle_stage == "active":
                    VANISHED.write(client, run_id)
                self.journal.ended(run_id)

    def _track(self, attempt: Attempt) -> None:
        experiment_id = open_experiment(self.connection, self.journal, attempt.experiment)
        run = self._run(self._create_run(experiment_id, attempt.tags, attempt.started))
        with self.connection.client() as client:
            attempt.ending.write(client, run.id)
        run.folder.mkdir(parents=True)
        run.log_values(params=attempt.params)

    def _create_run(
        self, experiment_id: str, tags: Mapping[str, str], started: int | None = None
    ) -> "RunInfo":
        tags = {**entries.texts(entries.origin_tags(self.project)), **tags}
        with self.connection.client() as client:
            return client.create_run(experiment_id, started, tags, name_of(tags)).info

    def _run(self, info: "RunInfo") -> Run:
        folder = self.journal.files(info.run_id)
        return Run(info.run_id, info.experiment_id, folder, self.connection, info.artifact_uri)


def _own_tags(kind: RunKind, name: str | None) -> dict[str, str]:
    return entries.texts({"corrpipe.kind": kind, SUBJECT: name or kind})


@contextmanager
def sigterm_as_exit() -> Iterator[None]:
    """Let SIGTERM, which is how CI and containers stop a job, unwind the stack as Ctrl-C does."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    if not in_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def leave(number: int, frame: object) -> None:
        raise SystemExit(128 + number)

    signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
