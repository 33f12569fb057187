"""The threads of a command: one bound on every pool, and a stream that works ahead."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import pyarrow
from threadpoolctl import threadpool_limits

T = TypeVar("T")


@contextmanager
def bounded_pools(threads: int) -> Iterator[None]:
    """Hold Arrow's pools, BLAS and OpenMP to `threads`, and then put them back."""
    compute, io = pyarrow.cpu_count(), pyarrow.io_thread_count()
    pyarrow.set_cpu_count(threads)
    pyarrow.set_io_thread_count(threads)
    try:
        with threadpool_limits(threads):
            yield
    finally:
        pyarrow.set_cpu_count(compute)
        pyarrow.set_io_thread_count(io)


def ahead(items: Iterable[T], threads: int) -> Iterator[T]:
    """The same items, none of them None. With a thread to spare, each is made while the last is in use."""
    if threads == 1:
        yield from items
        return
    source = iter(items)
    with ThreadPoolExecutor(1) as maker:
        coming = maker.submit(lambda: next(source, None))
        while (item := coming.result()) is not None:
            coming = maker.submit(lambda: next(source, None))
            yield item
