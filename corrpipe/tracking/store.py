"""A project's MLflow store: starting and ending runs, finding them again, and the model registry."""

import signal
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from filelock import FileLock

from corrpipe.errors import InputError
from corrpipe.files import explaining
from corrpipe.tracking import entries, saved_view
from corrpipe.tracking.connection import Connection, TrackingError
from corrpipe.tracking.database import MOVABLE
from corrpipe.tracking.finding import Finder
from corrpipe.tracking.history import find_experiment
from corrpipe.tracking.journal import Journal, JournalEntry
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
        own_tags: dict[str, str] = {"corrpipe.kind": kind}
        if isinstance(within, Run):
            experiment_id, own_tags["mlflow.parentRunId"] = within.experiment_id, within.id
        else:
            experiment_id = self.open_experiment(within)
        all_tags = entries.texts({**entries.origin_tags(self.project), **own_tags, **(tags or {})})
        with self.connection.client() as client:
            run_name = entries.as_text(name)[:250] if name else None
            info = client.create_run(experiment_id, tags=all_tags, run_name=run_name).info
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
                if "error" in past.data.tags:
                    client.delete_tag(run_id, "error")
                    client.set_tag(run_id, entries.DESCRIPTION, "")
            yield run

    def delete_run(self, run_id: str) -> None:
        with self.connection.client() as client:
            client.delete_run(run_id)

    def open(self) -> None:
        """Create the store if need be, and mark as killed the runs whose process died without a word."""
        with explaining(self.journal.folder):
            self.journal.folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self.journal.folder).close()
        self.connection.open(create=True)
        with self.connection.client() as client:
            self._end_abandoned(client)

    def open_experiment(self, name: str) -> str:
        """The id of the experiment, which is created if need be."""
        self.open()
        experiment = find_experiment(self.connection, name)
        with self.connection.client() as client:
            if experiment is None:
                return self._create_experiment(client, name)
            if saved_view.is_outdated(experiment.tags.get(saved_view.TAG, "")):
                with suppress(Exception):  # A server may let this user add runs, and no more.
                    client.set_experiment_tag(experiment.id, saved_view.TAG, saved_view.tag_value())
        return experiment.id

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
                from mlflow.exceptions import MlflowException

                try:
                    client.create_registered_model(name)
                except MlflowException as error:
                    if error.error_code != "RESOURCE_ALREADY_EXISTS":
                        raise
                tags = client.get_run(run_id).data.tags
                version = client.create_model_version(
                    name,
                    f"runs:/{run_id}/model",
                    run_id,
                    tags={"verdict": tags["verdict"]} if "verdict" in tags else None,
                    description=tags.get(entries.DESCRIPTION),
                ).version
                if alias:
                    client.set_registered_model_alias(name, alias, version)
        except TrackingError as error:
            folder = self.journal.files(run_id)
            raise TrackingError(f"{error}\nThe trained model and the result are kept in {folder}") from None
        return f"models:/{name}/{version}"

    @contextmanager
    def _running(self, info: "RunInfo", kind: RunKind) -> Iterator[Run]:
        """Yield the run, and record how the block ended, both in the store and in the journal."""
        run_id = info.run_id
        run = Run(run_id, info.experiment_id, self.journal.files(run_id), self.connection, info.artifact_uri)
        with sigterm_as_exit(), self.journal.at_work(run_id):
            try:
                yield run
                with run.client() as client:
                    client.set_terminated(run_id, "FINISHED")
            except BaseException as error:
                self._end_badly(run_id, error)
                raise
            if kind not in ("trial", "monitor"):  # Neither can be `latest`.
                self.journal.add(JournalEntry(run_id, kind, self._journal_name))
            self.journal.ended(run_id)

    def _end_badly(self, run_id: str, error: BaseException) -> None:
        with suppress(TrackingError, OSError), self.connection.client(impatient=True) as client:
            if isinstance(error, Exception):
                client.set_terminated(run_id, "FAILED")
                reason = entries.as_text(str(error) or type(error).__name__)
                client.set_tag(run_id, "error", reason)
                client.set_tag(run_id, entries.DESCRIPTION, entries.as_markdown(f"This run failed. {reason}"))
            else:
                client.set_terminated(run_id, "KILLED")
            self.journal.ended(run_id)

    def _end_abandoned(self, client: "MlflowClient") -> None:
        from mlflow.exceptions import MlflowException

        for run_id in self.journal.abandoned():
            with suppress(MlflowException):  # It belongs to another store.
                info = client.get_run(run_id).info
                if info.status == "RUNNING" and info.lifecycle_stage == "active":
                    client.set_terminated(run_id, "KILLED")
                self.journal.ended(run_id)

    def _create_experiment(self, client: "MlflowClient", name: str) -> str:
        from mlflow.exceptions import MlflowException

        # Without a kind, the UI opens the experiment on its pages for language models.
        tags = {"mlflow.experimentKind": "custom_model_development", saved_view.TAG: saved_view.tag_value()}
        location = None
        if database := self.connection.database:
            location, tags[MOVABLE] = database.artifact_root.as_uri(), "true"
        elif not self.connection.is_server:
            location = (self.journal.folder / "runs").as_uri()
        try:
            return str(client.create_experiment(name, location, tags))
        except MlflowException as error:
            if existing := client.get_experiment_by_name(name):  # Another first run got there first.
                return str(existing.experiment_id)
            if error.error_code == "INVALID_PARAMETER_VALUE":
                raise InputError(f"MLflow refuses this experiment name: {error}", "experiment") from None
            raise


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
