"""Slow work that follows an error, which a program can put off until it has printed the error."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar

_waiting: ContextVar[ExitStack | None] = ContextVar("waiting", default=None)


@contextmanager
def message_first() -> Iterator[None]:
    """Put off all work that is given to `afterwards` until this block ends."""
    with ExitStack() as waiting:
        waiting.callback(_waiting.reset, _waiting.set(waiting))
        yield


def afterwards(work: Callable[[], None]) -> None:
    """Do the work when the enclosing `message_first` block ends, or at once if there is none."""
    if (waiting := _waiting.get()) is None:
        work()
    else:
        waiting.callback(work)
