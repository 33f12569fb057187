"""The project's own record of its runs, in `mlruns/`, whichever store tracks them.

    runs/<id>/artifacts/   the run's files
    starting/              notes of runs that have not reached the store; see `attempts`
    running/<id>           a run that has not ended; whoever holds <id>.lock is still at work on it
    finished.jsonl         one line for each finished run that `latest` may mean, the latest last

It is what tells this project's runs from a teammate's on a shared server. It holds no absolute path.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from filelock import FileLock, Timeout

FORMAT_VERSION = 1


@dataclass(frozen=True)
class JournalEntry:
    """A finished run. `store` names its MLflow store, or is empty for the project's own database."""

    run_id: str
    kind: str
    store: str


@dataclass(frozen=True)
class Journal:
    folder: Path

    @property
    def notes(self) -> Path:
        return self.folder / "starting"

    def files(self, run_id: str) -> Path:
        return self.folder / "runs" / run_id / "artifacts"

    def ids(self, prefix: str) -> set[str]:
        return {path.name for path in (self.folder / "runs").glob(f"{prefix}*") if path.is_dir()}

    @contextmanager
    def at_work(self, run_id: str) -> Iterator[None]:
        """Mark the run as in progress, by a lock that the system releases however this process ends."""
        marker = self._marker(run_id)
        marker.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{marker}.lock"):
            marker.touch()
            self.files(run_id).mkdir(parents=True, exist_ok=True)
            yield
        with suppress(OSError):
            Path(f"{marker}.lock").unlink()

    def ended(self, run_id: str) -> None:
        """Stop listing the run as in progress, once its final status is in the store."""
        self._marker(run_id).unlink(missing_ok=True)

    def abandoned(self) -> list[str]:
        """The runs whose process is gone, or could not reach the store to end them."""
        markers = (self.folder / "running").glob("*")
        return [marker.name for marker in markers if not marker.suffix and not self._is_held(marker)]

    def add(self, entry: JournalEntry) -> None:
        line = json.dumps({"format_version": FORMAT_VERSION, **asdict(entry)})
        with (self.folder / "finished.jsonl").open("a", encoding="utf-8") as file:
            file.write(f"\n{line}")  # Leading, so that a line cut short by a full disk spoils no other.

    def latest_first(self) -> Iterator[JournalEntry]:
        path = self.folder / "finished.jsonl"
        lines = path.read_bytes().splitlines() if path.is_file() else []
        for line in reversed(lines):
            try:
                entry = json.loads(line)
                yield JournalEntry(entry["run_id"], entry["kind"], entry["store"])
            except (ValueError, KeyError, TypeError):
                continue

    def _marker(self, run_id: str) -> Path:
        return self.folder / "running" / run_id

    def _is_held(self, marker: Path) -> bool:
        try:
            with FileLock(f"{marker}.lock", timeout=0):
                return False
        except Timeout:
            return True
