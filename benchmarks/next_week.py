"""`rates_from` on a later batch whose true rate has moved, beside judgy."""

from functools import lru_cache

import numpy as np

from benchmarks import tables
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import counted, means, table
from corrpipe import audit

FIRST_DRAW, CHECKS, BATCH = 1000, 300, 1500


@lru_cache(1)
def _politeness() -> tuple[np.ndarray, np.ndarray]:
    return tables.natural("politeness")[1:]


def _week(shift: float, draw: int) -> Row:
    """Half of the table is the first week. The next is drawn from the other half, at another true rate."""
    from judgy import estimate_success_rate

    (labels, truth), luck = _politeness(), np.random.default_rng(draw)
    first, rest = np.array_split(luck.permutation(len(truth)), 2)
    positives = round(BATCH * (truth.mean() + shift))
    later = np.r_[rest[truth[rest] == 1][:positives], rest[truth[rest] == 0][: BATCH - positives]]
    answers = np.where(np.arange(len(first)) < CHECKS, truth[first], np.nan)
    earlier = audit(labels[first], verified=answers, verified_at_random=True)
    prior = audit(labels[later], noise={"name": "ccn", "rates_from": earlier}).noise["prior"]
    found, checked = {"corrpipe": (prior.low, prior.high)}, first[:CHECKS]
    found["judgy"] = estimate_success_rate(truth[checked], labels[checked], labels[later], 2000)[1:]
    row = {}
    for name, (low, high) in found.items():
        row |= {f"Coverage, {name}": low <= truth[later].mean() <= high, f"Width, {name}": high - low}
    return row


def next_week(options: Options) -> Tables:
    draws = range(FIRST_DRAW, FIRST_DRAW + options.count(100, 2))
    cases = [{"shift": shift, "draw": draw} for shift in (0.2, -0.2) for draw in draws]
    runs = collect("next-week", cases, _week, options)
    headings = {
        "Coverage, corrpipe": "Coverage, %",
        "Coverage, judgy": "judgy's, %",
        "Width, corrpipe": "Width",
        "Width, judgy": "judgy's",
    }
    found = means(runs, (100 * runs["shift"]).round().astype(int), headings)
    yield table(
        f"The later batch's rate, over {counted(len(draws), 'draw')}:", "The true rate moves by", found
    )
