"""Whether test rows share a group or an id with training rows."""

from functools import partial
from operator import or_

import numpy as np

from corrpipe.contracts import Mask
from corrpipe.errors import Notice
from corrpipe.pipeline.distributed.luck import Draw, Hashes, luck, text_hashes
from corrpipe.pipeline.distributed.scoring import Scored, Scores
from corrpipe.pipeline.roles import Roles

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
    return text_hashes(piece.named[column][luck(piece.named.index, seed, Draw.SAMPLE) < share])


def _seen(column: str, keys: Hashes, piece: Scored) -> Mask:
    return np.asarray(np.isin(keys, text_hashes(piece.named[column])) & (keys != 0))
