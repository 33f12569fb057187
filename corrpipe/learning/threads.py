"""How many threads to use."""

import os


def default_threads() -> int:
    """The cores that this process may use, given its affinity, its container's limit and OMP_NUM_THREADS."""
    from joblib import cpu_count

    cores = int(cpu_count(only_physical_cores=False))
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(asked)) if asked.isdecimal() and int(asked) > 0 else cores
