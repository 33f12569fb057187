"""Where the store is, and a client for it whose failures come as one clean message."""

import os
import re
import shlex
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from corrpipe.databases import connected, with_driver
from corrpipe.errors import InputError
from corrpipe.files import DiskError
from corrpipe.redaction import redact, redact_known
from corrpipe.tracking.database import Database
from corrpipe.tracking.environment import IMPATIENT, using_mlflow, without_gc

if TYPE_CHECKING:
    from mlflow import MlflowClient

_DATABASES = ("postgresql", "postgres", "mysql", "mssql")
_NETWORK_FAULT = re.compile(
    r"Connection (refused|aborted|reset)|timed out|timeout expired|"
    r"Failed to resolve|No route to host|Network is unreachable"
)
_EXAMPLES = "a server, such as http://localhost:5000, or a database, such as sqlite:///mlruns/mlflow.db"


class TrackingError(RuntimeError):
    """The store failed. The message holds no credentials. `code` is MLflow's error code, if it gave one."""

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code


class Connection:
    """The store that `uri` names, else MLFLOW_TRACKING_URI, else `mlruns/mlflow.db` in the project."""

    def __init__(self, project: Path, uri: str | None) -> None:
        self._key = "tracking.uri" if uri else None
        self._setting = self._key or "MLFLOW_TRACKING_URI"
        self._is_open = False
        uri = (uri or os.environ.get("MLFLOW_TRACKING_URI") or "sqlite:///mlruns/mlflow.db").strip()
        self.database = None
        if uri.startswith("sqlite:///") and uri not in ("sqlite:///", "sqlite:///:memory:"):
            path = Path(unquote(uri.removeprefix("sqlite:///").partition("?")[0])).expanduser()
            self.database = Database((project / path).resolve())
        self._given, self._scheme = uri, re.split(r"[+:]", uri)[0].lower()

    @property
    def uri(self) -> str:
        return self.database.uri if self.database else with_driver(self._given)

    @property
    def name(self) -> str:
        """The store as people know it, without credentials."""
        if self.database:
            return str(self.database.path)
        return redact(self._given) if "://" in self._given else redact(f"://{self._given}")[3:]

    @property
    def is_server(self) -> bool:
        """Whether the store is a tracking server, which keeps the artifacts itself, or else a database."""
        return self.database is None and self._scheme not in _DATABASES

    def open(self, *, create: bool = False) -> None:
        """Make sure that the store can be used, or say why not within a few seconds."""
        if self._is_open:
            return
        if self.database:
            self._open_database(self.database, create)
        else:
            self._check_address()
            try:
                with self._guarded(impatient=True):
                    self._probe_database()
                    self._new_client().search_experiments(max_results=1)
            except TrackingError as error:
                raise InputError(
                    f"{error}\nCheck {self._setting} and your credentials, and that the server is up. "
                    "Without that setting, runs are tracked in mlruns/.",
                    self._key,
                ) from None
        self._is_open = True

    @contextmanager
    def client(self, *, impatient: bool = False) -> Iterator["MlflowClient"]:
        """A client of our own, so that the caller's active run, experiment and URI are left alone."""
        self.open()
        with self._guarded(impatient):
            yield self._new_client()

    def _new_client(self) -> "MlflowClient":
        from mlflow import MlflowClient

        with without_gc():  # The first client of a database imports SQLAlchemy.
            return MlflowClient(self.uri)

    def _open_database(self, database: Database, create: bool) -> None:
        if not database.exists:
            if not create:
                raise InputError(
                    f"There are no runs yet: {self.name} does not exist. "
                    "Start one with `corrpipe run`, or change to the folder of the project that has them."
                )
            with self._guarded(), without_gc():
                database.create()
        try:
            database.follow_move()
        except sqlite3.Error as error:
            raise TrackingError(
                f"The MLflow store {self.name} cannot be used: {error}. If it is read-only or the disk is "
                "full, mend that. If it is damaged, move it away, and the next run starts a new one."
            ) from None
        with self._guarded(), without_gc():
            database.upgrade()

    def _check_address(self) -> None:
        has_host = "://" in self.uri and self._scheme not in ("file", "sqlite")
        if not has_host and not self.uri.startswith(("databricks", "arn:")):
            raise InputError(f"{self._setting} is {self.name!r}, but it must name {_EXAMPLES}.", self._key)

    def _probe_database(self) -> None:
        """Try a remote database once. MLflow would retry for minutes, even if the password is wrong."""
        if not self.is_server:
            with connected(self.uri):
                pass

    @contextmanager
    def as_default(self) -> Iterator[None]:
        """Make this MLflow's default store within the block, for its functions that take no client."""
        self.open()
        registry = os.environ.get("MLFLOW_REGISTRY_URI") or self.uri
        with (
            self._guarded(),
            using_mlflow({"MLFLOW_TRACKING_URI": self.uri, "MLFLOW_REGISTRY_URI": registry}),
        ):
            yield

    @contextmanager
    def _guarded(self, impatient: bool = False) -> Iterator[None]:
        """Turn MLflow's errors into a `TrackingError` with no credentials. If `impatient`, do not retry."""
        with using_mlflow(defaults=IMPATIENT if impatient else None):
            try:
                yield
            except (InputError, TrackingError, DiskError):
                raise
            except Exception as error:
                # Not chained: the original quotes the URI, password and all.
                raise TrackingError(self._explain(error), getattr(error, "error_code", None)) from None

    def _explain(self, error: Exception) -> str:
        text = " ".join(str(error).split()) or type(error).__name__
        text = text.replace("<database_uri>", shlex.quote(self.uri))
        if self.database is None and (found := _NETWORK_FAULT.search(text)):
            return f"The MLflow store at {self.name} cannot be reached: {found[0].lower()}."
        return f"The MLflow store at {self.name} failed: {redact_known(text, self.uri)[:400].rstrip('.')}."
