"""Whether test rows share a group or an id with training rows."""

from functools import partial
from operator import or_

import numpy as np

from corrpipe.analysis.scored import Scored
from corrpipe.contracts import Mask
from corrpipe.data.heldout import overlap_notice
from corrpipe.data.roles import Roles
from corrpipe.errors import Notice
from corrpipe.rows import Rows
from corrpipe.tables.hashing import Hashes, Purpose, text_hashes, uniform

MOST_COMPARED = 100_000


def overlaps(train: Scored, test: Scored, roles: Roles) -> list[Notice]:
    """A warning if they do. Of many test rows, a random sample is compared."""
    share = MOST_COMPARED / len(test)
    for column in filter(None, dict.fromkeys((roles.group, roles.id))):
        keys = test.total(partial(_some_keys, column, share, test.seed), np.append)
        if keys.any() and (shared := train.total(partial(_seen, column, keys), or_).sum()):
            among = f"the {len(keys):,}" if share >= 1 else f"a sample of {len(keys):,}"
            return [overlap_notice(int(shared), among, column)]
    return []


def _some_keys(column: str, share: float, seed: int, piece: Rows) -> Hashes:
    if column not in piece.columns:
        return np.empty(0, dtype=np.uint64)
    return text_hashes(piece.columns[column][uniform(piece.positions, seed, Purpose.SAMPLE) < share])


def _seen(column: str, keys: Hashes, piece: Rows) -> Mask:
    return np.asarray(np.isin(keys, text_hashes(piece.columns[column])) & (keys != 0))
