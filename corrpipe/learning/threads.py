"""How many threads to use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager


def default_threads() -> int:
    """The cores that this process may use, given its affinity, its container's limit and OMP_NUM_THREADS."""
    from joblib import cpu_count

    cores = int(cpu_count(only_physical_cores=False))
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(asked)) if asked.isdecimal() and int(asked) > 0 else cores


@contextmanager
def bounded(threads: int) -> Iterator[None]:
    """Bound OpenMP. BLAS gets one thread, since more would change its rounding, and so the figures."""
    from threadpoolctl import threadpool_limits

    with threadpool_limits({"openmp": threads, "blas": 1}):
        yield
