"""Whether the likeliest class is right as often as its probability says, by true labels alone."""

from dataclasses import replace

import numpy as np

from corrpipe.contracts import Floats
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.inference.reliability import BANDS, Banded, band_of, reliability
from corrpipe.maths.bootstrap import BLOCKS, PSEUDO_BLOCKS, block_weights
from corrpipe.result import Reliability
from corrpipe.rows import ScoredRows


def calibration(
    rows: ScoredRows, probabilities: Floats, is_sampled: bool, among: str, seed: int
) -> Reliability | None:
    """By the rows' truth column, or else their checks if those are a sample. None if there is neither."""
    rows, probabilities = rows.without_columns().take(rows.measured), probabilities[rows.measured]
    design: Floats
    if rows.truth is not None and not np.isnan(rows.truth).any():
        answers, design, seen, basis = rows.truth, np.ones(len(rows)), rows.measured, "the truth column"
    elif is_sampled:
        answers, design, seen = rows.answers, rows.checks.design_weights * rows.checked, rows.sampled
        basis = "a random sample of checks"
    else:
        return None
    if np.count_nonzero(seen) < FEWEST_SAMPLED:
        return None
    top, is_right = probabilities.max(axis=1), probabilities.argmax(axis=1) == answers
    cells, blocks = rows.blocks.astype(int) * BANDS + band_of(top), BLOCKS + PSEUDO_BLOCKS

    def summed(values: Floats | float) -> Floats:
        return np.bincount(cells, rows.weight * values, blocks * BANDS).reshape(blocks, BANDS).astype(float)

    counts = 1.0 * np.bincount(band_of(top[seen]), minlength=BANDS)
    right = top + design * (is_right - top)
    # Rows that were skipped, or that no round could draw, may all be right or all be wrong.
    unseen = np.maximum(rows.checks.unsampled, rows.checks.skipped[seen].mean()) * (answers is not rows.truth)
    readings = [
        Banded.of_blocks(summed(1.0), summed(each), summed(top), counts, block_weights(seed))
        for each in (right, right * (1 - unseen), right * (1 - unseen) + unseen)
    ]
    sizes = summed(1.0 * seen).sum(axis=1)
    found = reliability(readings, counts, "verified", among, "", float(sizes.sum() ** 2 / (sizes @ sizes)))
    return replace(found, reason=f"By {basis}, for the probability of each row's likeliest class.")
