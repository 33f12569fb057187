"""How many threads to use, one bound on every pool, and a stream that works ahead."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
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
    """Bound OpenMP. BLAS gets one thread, since more would change its rounding, and so the figures."""
    with _libraries(len(sys.modules)).limit(limits={"openmp": threads, "blas": 1}):
        yield


@lru_cache(1)
def _libraries(modules: int) -> ThreadpoolController:
    """Finding them takes longer than scoring a row. Only an import, which adds `modules`, brings more."""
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
    """`map`, on this many threads, and only a little ahead of its use."""
    if threads == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        yield from results_of((pool.submit(work, item) for item in items), threads + 1)


def results_of(futures: Iterable[Any], ahead: int) -> Iterator[Any]:
    """The results of lazily submitted futures, a pool's or Dask's, in order, with `ahead` more under way."""
    running: deque[Any] = deque()
    for future in futures:
        running.append(future)
        if len(running) > ahead:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()
