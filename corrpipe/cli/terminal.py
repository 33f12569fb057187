"""What goes to the terminal: results on stdout, progress and warnings on stderr."""

import json
import os
import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corrpipe.errors import Notice

if TYPE_CHECKING:
    from rich.console import Console

#: Takes a terminal's cursor back to the start of its line, and wipes the line.
_WIPE = "\r\x1b[K"


def out_console() -> "Console":
    """A console on stdout that prints users' text as it is."""
    from rich.console import Console

    return Console(highlight=False, markup=False, emoji=False)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def say(text: str, end: str = "\n") -> None:
    """One message on stderr, over any line of progress. A table's control characters cannot get through."""
    shown = "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in text)
    print(_WIPE * sys.stderr.isatty() + shown, end=end, file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"Warning: {text}")


def warn_of(notices: Iterable[Notice]) -> None:
    for notice in notices:
        warn(notice.message)


def short_path(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def progress() -> Callable[[str], None]:
    """A function that announces each step, with the seconds since this call.

    A log keeps every step. On a terminal each takes the place of the last, and `working` wipes them away.
    """
    start = time.monotonic()

    def announce(step: str) -> None:
        line = f"[{time.monotonic() - start:5.1f}s] {step}"
        if sys.stderr.isatty():
            say(line[: shutil.get_terminal_size().columns - 1], end="")
        else:
            say(line)

    return announce


@contextmanager
def working() -> Iterator[None]:
    """Send what plugins and native libraries print to stderr, so that stdout holds the result alone."""
    sys.stdout.flush()
    saved = None
    with suppress(OSError):
        saved = os.dup(1)
        os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    except KeyboardInterrupt:
        say("Interrupted.")
        raise
    finally:
        say("", end="")
        if saved is not None:
            _flush_native_streams()
            os.dup2(saved, 1)
            os.close(saved)


def _flush_native_streams() -> None:
    import ctypes

    with suppress(OSError, TypeError, AttributeError):
        ctypes.CDLL(None).fflush(None)
