"""One bound on every thread pool."""

from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow
from threadpoolctl import threadpool_limits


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
