"""How many threads to use, how to hold the libraries to that number, and `map` on several threads."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, TypeVar

import pyarrow
from threadpoolctl import ThreadpoolController, threadpool_limits

T = TypeVar("T")
U = TypeVar("U")


def default_threads() -> int:
    """The cores that this process may use, given its affinity, its container's limit and OMP_NUM_THREADS."""
    from joblib import cpu_count

    cores = int(cpu_count(only_physical_cores=False))
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(asked)) if asked.isdecimal() and int(asked) > 0 else cores


@contextmanager
def bounded(threads: int) -> Iterator[None]:
    """Limit OpenMP to `threads` in the block. BLAS gets one, since more would change the figures'
    rounding.
    """
    with _libraries(len(sys.modules)).limit(limits={"openmp": threads, "blas": 1}):
        yield


@lru_cache(1)
def _libraries(modules: int) -> ThreadpoolController:
    """The loaded libraries' thread pools. Finding them is slow, so it is redone only if `modules` has
    grown.
    """
    return ThreadpoolController()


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


def in_order(work: Callable[[T], U], items: Iterable[T], threads: int) -> Iterator[U]:
    """`map` on this many threads. Results come in order, and only a few are computed ahead of their use."""
    if threads == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from results_of((pool.submit(work, item) for item in items), threads + 1)


def for_each(work: Callable[[T], None], items: Sequence[T], threads: int) -> None:
    """Call `work` on every item, on up to this many threads."""
    list(in_order(work, items, min(threads, len(items)) or 1))


def side_by_side(first: Callable[[], T], second: Callable[[], U], threads: int) -> tuple[T, U]:
    """The results of both calls. Given more than one thread, `first` runs on another."""
    if threads == 1:
        return first(), second()
    with ThreadPoolExecutor(1) as pool:
        future, result = pool.submit(first), second()
        return future.result(), result


def results_of(futures: Iterable[Any], ahead: int) -> Iterator[Any]:
    """The results of lazily submitted futures, a pool's or Dask's, in order, with `ahead` more under way."""
    running: deque[Any] = deque()
    for future in futures:
        running.append(future)
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
