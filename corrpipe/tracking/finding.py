"""From what the user typed (`latest`, an id, a prefix, a model URI) to files on this machine."""

import json
import re
import sqlite3
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from corrpipe.errors import InputError
from corrpipe.files import scratch_folder
from corrpipe.redaction import redact
from corrpipe.tracking.connection import Connection, TrackingError
from corrpipe.tracking.history import experiments, runs_anywhere
from corrpipe.tracking.journal import Journal, JournalEntry

SWEEP_FILE = "sweep.json"
Needs = Literal["model", "rows"] | None
_RUN = re.compile(r"latest|[0-9a-fA-F]{1,32}")
_RUN_MODEL = re.compile(r"runs:/+([0-9a-f]{32})/model/?")
_URI = re.compile(r"[a-z][a-z0-9+-]+:/.*")
_REGISTERED = re.compile(r"models:/+([^/@]+)(?:/([^/@]+)|@([^/@]+))/?")
_LOGGED_MODEL = re.compile(r"models:/m-[0-9a-f]+/?")
_SEE_UI = "`corrpipe ui` shows the runs and registered models."
_ABSENT = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


@dataclass(frozen=True)
class FoundRun:
    id: str
    folder: Path


@dataclass(frozen=True)
class Finder:
    """Finds runs and models. The project's own are read from its folder, with neither MLflow nor the
    server.
    """

    connection: Connection
    journal: Journal
    store_name: str

    def run(self, reference: str, needs: Needs = None) -> FoundRun:
        """The run that `latest`, an id or a prefix names. A sweep stands for its best trial."""
        if not _RUN.fullmatch(reference):
            raise InputError(f"{redact(reference)!r} is not a run. Give a run's id, its start, or `latest`.")
        run_id = self._latest(needs) if reference == "latest" else self._complete(reference.lower())
        folder = self.journal.files(run_id)
        if not folder.is_dir():
            folder = self._download(f"runs:/{run_id}/")
        if best := _best_trial(folder):
            return self.run(best, needs)
        if needs and not (folder / needs).is_dir():
            raise InputError(f"Run {run_id} {_LACKS[needs]} `corrpipe compare` lists the other runs.")
        return FoundRun(run_id, folder)

    def model(self, reference: str) -> Path:
        """The local folder of the model that a folder, a run or an MLflow model URI names."""
        if named := _RUN_MODEL.fullmatch(reference):
            if not self.journal.files(named[1]).is_dir():
                with suppress(InputError):  # Fetch the model alone. A sweep has none of its own.
                    return self._download(reference)
            return self.run(named[1], "model").folder / "model"
        if reference.startswith("models:") and not _LOGGED_MODEL.fullmatch(reference):
            if (version := self.registered(reference)) is None:
                raise InputError(f"{redact(reference)} was not found in {self.connection.name}. {_SEE_UI}")
            return self._download(version)
        if _URI.fullmatch(reference):
            return self._download(reference)
        if reference != "latest" and (folder := Path(reference).expanduser()).exists():
            return folder
        if _RUN.fullmatch(reference):
            return self.run(reference, "model").folder / "model"
        raise InputError(
            f"There is no model folder {reference!r}. Give a folder such as out/model, a run's id, "
            "`latest`, or a model URI such as models:/churn/1."
        )

    def registered(self, uri: str) -> str | None:
        """The version that a `models:/` URI stands for now. None if there is no such model or alias yet."""
        if (named := _REGISTERED.fullmatch(uri)) is None:
            raise InputError(f"{redact(uri)} names no version. Write models:/NAME/1, or models:/NAME@ALIAS.")
        name, version, alias = named.groups()
        if version and version.isdecimal():
            return f"models:/{name}/{version}"
        if self.connection.database and not self.connection.database.exists:
            return None
        try:
            with self.connection.client() as client:
                stages = None if alias or version.lower() == "latest" else [version]
                found = (
                    [client.get_model_version_by_alias(name, alias)]
                    if alias
                    else client.get_latest_versions(name, stages)
                )
        except TrackingError as error:
            if error.code == _ABSENT[0] or (error.code in _ABSENT and "not found" in str(error)):
                return None
            hint = "" if alias else f" For an alias, write models:/{name}@{version}."
            raise InputError(f"{error}{hint}") if error.code in _ABSENT else error from None
        return f"models:/{name}/{max(int(each.version) for each in found)}" if found else None

    def _latest(self, needs: Needs) -> str:
        for entry in self.journal.latest_first():
            if not (needs == "model" and entry.kind in ("evaluate", "audit")) and not self._is_deleted(entry):
                return entry.run_id
        raise InputError(
            f"The project in {self.journal.folder.parent} has no finished run"
            f"{' with a model' if needs == 'model' else ''}, so there is no `latest`. "
            "Start one with `corrpipe run`, change to the pipeline file's folder, or give a run's id."
        )

    def _is_deleted(self, entry: JournalEntry) -> bool:
        """Whether the store says that the run was deleted. False if it is another store's, or cannot be
        asked.
        """
        if entry.store != self.store_name:
            return False
        if database := self.connection.database:
            with suppress(sqlite3.Error):
                return database.exists and database.is_deleted(entry.run_id)
            return False
        with suppress(InputError, TrackingError), self.connection.client(impatient=True) as client:
            return bool(client.get_run(entry.run_id).info.lifecycle_stage != "active")
        return False

    def _complete(self, prefix: str) -> str:
        """The id of the one run that starts with `prefix`."""
        if len(prefix) == 32:
            return prefix
        matches = self.journal.ids(prefix)
        if not matches:
            matches = self._search(prefix)
        elif self.store_name:
            with suppress(InputError, TrackingError):
                matches |= self._search(prefix)
        if not matches:
            raise InputError(
                f"No run in {self.connection.name} has an id that starts with {prefix!r}. "
                "`corrpipe compare` lists the runs."
            )
        if len(matches) > 1:
            shown = ", ".join(sorted(matches)[:5])
            raise InputError(f"Several runs' ids start with {prefix!r}: {shown}. Give more of the id.")
        return matches.pop()

    def _search(self, prefix: str) -> set[str]:
        condition = f"attributes.run_id LIKE '{prefix}%'"
        return {run.run_id for run in runs_anywhere(self.connection, experiments(self.connection), condition)}

    def _download(self, uri: str) -> Path:
        target = scratch_folder()
        try:
            with self.connection.as_default():
                from mlflow.artifacts import download_artifacts

                return Path(download_artifacts(uri, dst_path=target, tracking_uri=self.connection.uri))
        except TrackingError as error:
            if error.code not in _ABSENT:
                raise
            raise InputError(f"{redact(uri)} was not found. {error} {_SEE_UI}") from None


_LACKS = {
    "model": "has no model: it judged scores, labels or a batch, did not finish, or its backend cannot be "
    "saved.",
    "rows": "has no row-level data here: it monitored a batch, did not finish, or `tracking.rows: false` "
    "kept the data on the machine that ran it.",
}


def _best_trial(folder: Path) -> str | None:
    with suppress(OSError, ValueError, KeyError, TypeError):
        return str(json.loads((folder / SWEEP_FILE).read_bytes())["best"]["run_id"])
    return None
