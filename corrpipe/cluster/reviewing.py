"""Fetching the rows of a review sheet from a partitioned table."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from corrpipe.analysis.scored import Serial
from corrpipe.cluster.client import LOCAL
from corrpipe.cluster.row_scan import scan_rows
from corrpipe.cluster.table import open_partitioned
from corrpipe.cluster.workers import open_workers
from corrpipe.contracts import Ints
from corrpipe.data.preparing import Prepared
from corrpipe.errors import InputError
from corrpipe.spec.reading import Reading
from corrpipe.spec.settings import Settings


def assemble_rows(wanted: Ints, settings: Settings, reading: Reading) -> Prepared:
    """The `wanted` training rows alone, with the fingerprint of them all."""
    with _any_workers(settings.config.compute.dask) as workers:
        table = open_partitioned(settings, reading, workers)
        scan = scan_rows(table.train, workers, wanted)
    return table.excerpt(scan.sample, scan.fingerprint, scan.rows, scan.sample.columns)


@contextmanager
def _any_workers(address: str | None) -> Iterator[Serial]:
    """The run's cluster, if it is still there. A review may come weeks later, and needs only one pass."""
    with ExitStack() as stack:
        workers = Serial()
        if address not in (None, LOCAL):
            with suppress(InputError):
                workers = stack.enter_context(open_workers(str(address), 1))
        yield workers
