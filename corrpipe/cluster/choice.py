"""Whether `compute.dask` applies to a table. This imports nothing heavy."""

from pathlib import Path

from corrpipe.errors import Notice
from corrpipe.tables.formats.parquet import is_parquet

UNUSED = Notice(
    "dask_unused",
    "compute.dask was not used: only sweeps, and training or predicting on a Parquet table, go to a cluster. "
    "This ran on one machine.",
)


def is_partitioned(path: Path) -> bool:
    """Whether workers can each read a part of this table."""
    try:
        return path.is_dir() or (path.is_file() and is_parquet(path))
    except (OSError, ValueError):  # The ordinary reader explains what is wrong with the path.
        return False
