"""Whether test rows share a group or an id with training rows."""

from functools import partial
from operator import or_

import numpy as np

from corrpipe.cluster.hashing import Hashes, Purpose, text_hashes, uniform
from corrpipe.cluster.scoring import Scored, Scores
from corrpipe.contracts import Mask
from corrpipe.data.roles import Roles
from corrpipe.errors import Notice

MOST_COMPARED = 100_000


def overlaps(train: Scores, test: Scores, roles: Roles) -> list[Notice]:
    """A warning if they do. Of many test rows, a random sample is compared."""
    share, total = MOST_COMPARED / test.measured, train.workers.total
    for column in filter(None, dict.fromkeys((roles.group, roles.id))):
        keys = total(partial(_some_keys, column, share, test.seed), test.pieces, np.append)
        if keys.any() and (shared := total(partial(_seen, column, keys), train.pieces, or_).sum()):
            among = f"the {len(keys):,}" if share >= 1 else f"a sample of {len(keys):,}"
            message = (
                f"{shared:,} of {among} rows of data.test share their {column!r} with training rows, so the "
                "test figures may be too good."
            )
            return [Notice("test_overlap", message)]
    return []


def _some_keys(column: str, share: float, seed: int, piece: Scored) -> Hashes:
    if column not in piece.named:
        return np.empty(0, dtype=np.uint64)
    return text_hashes(piece.named[column][uniform(piece.named.index, seed, Purpose.SAMPLE) < share])


def _seen(column: str, keys: Hashes, piece: Scored) -> Mask:
    return np.asarray(np.isin(keys, text_hashes(piece.named[column])) & (keys != 0))
