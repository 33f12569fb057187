"""Runs that ended before the store was opened, as while their table was read.

Opening the store takes seconds, which an error in the input should not wait for. So a run first leaves a
note in `mlruns/starting/`, and takes it back once it gets as far as the store. A note that is left behind
becomes a run when the store is next opened.
"""

import json
import uuid
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from filelock import FileLock

from corrpipe.tracking.endings import VANISHED, BadEnding

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Attempt:
    """What the store will be told of such a run. `store` is as in `JournalEntry`; `started` is in ms."""

    store: str
    experiment: str
    started: int
    params: Mapping[str, str]
    tags: Mapping[str, str]
    ending: BadEnding = VANISHED

    def save(self, note: Path) -> None:
        note.write_text(json.dumps({"format_version": FORMAT_VERSION, **asdict(self)}))

    @classmethod
    def load(cls, note: Path) -> "Attempt":
        saved = json.loads(note.read_bytes())
        if saved.pop("format_version") != FORMAT_VERSION:
            raise ValueError("Another version of corrpipe left this note.")
        return cls(**saved | {"ending": BadEnding(**saved["ending"])})


@contextmanager
def noting(attempt: Attempt, folder: Path) -> Iterator[None]:
    """Keep a locked note of the attempt in `folder`, which stays only if the block does not end well.

    A folder that cannot be written to is not reported here: the store does that when it is opened.
    """
    note = folder / f"{uuid.uuid4().hex}.json"
    with ExitStack() as held:
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            held.enter_context(_locked(note))
            attempt.save(note)
        try:
            yield
        except BaseException as error:
            with suppress(Exception):
                replace(attempt, ending=BadEnding.by(error)).save(note)
            raise
        with suppress(OSError):
            note.unlink()


def take_notes(folder: Path, store: str) -> list[Attempt]:
    """Remove and return the attempts at this store that no process is still at work on."""
    attempts = []
    for note in folder.glob("*.json"):
        # A lock that is held raises a kind of OSError.
        with suppress(OSError, ValueError, KeyError, TypeError), _locked(note):
            if (attempt := Attempt.load(note)).store == store:
                note.unlink()
                attempts.append(attempt)
    return attempts


@contextmanager
def _locked(note: Path) -> Iterator[None]:
    lock = note.with_suffix(".lock")
    with FileLock(lock, timeout=0):
        try:
            yield
        finally:
            with suppress(OSError):
                lock.unlink()
