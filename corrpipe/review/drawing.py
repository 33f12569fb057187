"""Which rows to check."""

import zipfile
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Literal

import numpy as np

from corrpipe.contracts import Floats, Ints, Mask
from corrpipe.errors import InputError
from corrpipe.files import atomic_path
from corrpipe.inference.assessment import FEWEST_SAMPLED, Assessment
from corrpipe.learning.dataset import Dataset

FORMAT_VERSION = 1
MOST_ROWS = 50_000
Pick = Literal["informative", "likeliest"]


@dataclass(frozen=True)
class Pool:
    """What a draw needs to know about the unchecked rows.

    The candidates are in order of label and score. In a large table they are a random part of the rows, each
    there with probability `entered`. `wrong` is a cautious guess that a label is wrong, and `priority` is in
    proportion to the chance of being drawn. `likeliest` are the most suspect rows, worst first.
    """

    positions: Ints
    labels: Floats
    entered: Floats
    priority: Floats
    wrong: Floats
    likeliest: Ints
    suspicion: Floats
    rows: int
    checked: int
    sampled: int
    design: str  # "one_sample", "two_samples" or "confidence"
    verdict: str

    def save(self, path: Path) -> None:
        with atomic_path(path) as draft:
            np.savez(draft, format_version=FORMAT_VERSION, **vars(self))

    @classmethod
    def load(cls, path: Path) -> "Pool":
        try:
            with np.load(path, allow_pickle=False) as saved:
                version = int(saved["format_version"])
                if version <= FORMAT_VERSION:
                    arrays = [saved[field.name] for field in fields(cls)]
                    return cls(*(array if array.ndim else array.item() for array in arrays))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            raise InputError(
                f"{path} is missing or damaged. Repeat the run, and review the new one."
            ) from None
        raise InputError(f"{path} was written by a newer corrpipe. Upgrade corrpipe to review that run.")


@dataclass(frozen=True)
class Draw:
    """Rows in the order to check them. `chances` are their inclusion probabilities, if the draw was random.

    `known` is how many rows had been checked before, and so could not be drawn.
    """

    positions: Ints
    chances: Floats | None
    known: int
    expectation: str


def make_pool(assessment: Assessment, values: Floats, data: Dataset, suspicion: Floats) -> Pool:
    method, checks = assessment.method, data.checks
    unchecked = np.ones(len(values), dtype=bool)
    if checks is not None:
        unchecked[checks.positions] = False
    positions = np.flatnonzero(unchecked)
    suspects = np.where(unchecked, suspicion, 0)
    likeliest = (
        np.flatnonzero(suspects)
        if len(values) <= MOST_ROWS
        else np.argpartition(-suspects, MOST_ROWS)[:MOST_ROWS]
    )
    likeliest = likeliest[np.lexsort((likeliest, -suspects[likeliest]))]
    likeliest = likeliest[suspects[likeliest] > 0]

    entered: Floats = np.ones(len(positions))
    if len(positions) > MOST_ROWS:
        positive = data.labels[positions] == 1
        entered = entry_chances(positive, int(positive.sum()), len(positions))
        kept = np.random.default_rng([method.seed, 4, len(positions)]).random(len(positions)) < entered
        positions, entered = positions[kept], entered[kept]
    candidates = positions, values[positions], data.labels[positions], entered
    return pool_of(assessment, candidates, likeliest, suspects[likeliest], len(values))


def entry_chances(positive: Mask, positives: int, unchecked: int) -> Floats:
    """Each row's chance to be a candidate. Each label gets half of the pool, so a rare one is not lost."""
    if unchecked <= MOST_ROWS:
        return np.ones(len(positive))
    alike = np.where(positive, max(positives, 1), max(unchecked - positives, 1))
    return np.minimum(1, MOST_ROWS / 2 / alike)


def pool_of(
    assessment: Assessment,
    candidates: tuple[Ints, Floats, Floats, Floats],
    likeliest: Ints,
    suspicion: Floats,
    rows: int,
) -> Pool:
    """`candidates` are their positions, their values, their labels and the chances that they had to enter."""
    method, checked = assessment.method, assessment.checked
    positions, values, labels, entered = candidates
    order = np.lexsort((values, labels == 1))
    positions, labels, entered = positions[order], labels[order], entered[order]
    wrong = assessment.cautious_suspicion(values[order], labels)
    design = (
        "one_sample" if method.has_flip_rates else "two_samples" if method.noise.two_samples else "confidence"
    )
    counts = (0, 0) if checked is None else (len(checked.truth), int(checked.sampled.sum()))
    return Pool(
        positions, labels, entered, _priority(wrong, entered), wrong, likeliest, suspicion,
        rows, *counts, design, assessment.estimate.verdict,
    )  # fmt: skip


def _priority(wrong: Floats, entered: Floats) -> Floats:
    """Neyman's allocation, the standard deviation of the answer, raised so that no row's chance is near 0."""
    spread = np.sqrt(wrong * (1 - wrong))
    usual = float(np.average(spread, weights=1 / entered)) if len(spread) else 0.0
    return np.asarray(spread + 0.3 * usual + 1e-3)


def draw(pool: Pool, rows: int, pick: Pick, seed: int) -> Draw:
    if pool.design == "confidence":
        raise InputError(
            "Under positive-confidence data every row is a known positive, so none needs checking."
        )
    if pick not in ("informative", "likeliest"):
        raise InputError(f"pick is {pick!r}. Choose informative or likeliest.")
    if rows < 1:
        raise InputError(f"Cannot review {rows} rows. Ask for at least 1; 300 is a usual start.")
    if not len(pool.positions):
        raise InputError("Every row has been checked already.")
    return (
        _likeliest(pool, rows)
        if pick == "likeliest"
        else _informative(pool, min(rows, len(pool.positions)), seed)
    )


def _likeliest(pool: Pool, rows: int) -> Draw:
    if not len(pool.likeliest):
        raise InputError(
            "Under this run's noise model no unchecked label can be wrong, so no row is a suspect."
        )
    positions = pool.likeliest[:rows]
    caution = " That is a rough guess, since the noise is uncertain." if pool.verdict == "uncertain" else ""
    expectation = (
        f"Expect about {pool.suspicion[:rows].sum():.0f} wrong labels among these {len(positions):,} rows."
        f"{caution} They are no random sample: the answers correct those labels, and verify no figure."
    )
    return Draw(positions, None, pool.checked, expectation)


def _informative(pool: Pool, rows: int, seed: int) -> Draw:
    """Systematic sampling along label and score, which stratifies the draw. Then a random order."""
    generator = np.random.default_rng([seed, 5, pool.checked, rows])
    chances = _capped(pool.priority / pool.entered, rows)
    picks = np.searchsorted(np.cumsum(chances), generator.random() + np.arange(rows), side="right")
    picks = generator.permutation(np.unique(np.minimum(picks, len(chances) - 1)))
    chances = chances * pool.entered
    return Draw(pool.positions[picks], chances[picks], pool.checked, _expectation(pool, chances, rows))


def _capped(sizes: Floats, total: int) -> Floats:
    """Probabilities in proportion to `sizes`, none above 1, that sum to `total`."""
    certain = np.zeros(len(sizes), dtype=bool)
    while not certain.all():
        chances = np.where(certain, 1, sizes * (total - certain.sum()) / sizes[~certain].sum())
        if chances.max() <= 1:
            return chances
        certain |= chances >= 1
    return np.ones(len(sizes))


def _expectation(pool: Pool, chances: Floats, rows: int) -> str:
    """The half-widths that the intervals would have if `wrong` were right, earlier rounds included."""
    if rows + pool.sampled < FEWEST_SAMPLED:
        return f"{rows} rows are too few to verify any figure. At least {FEWEST_SAMPLED} are needed."
    counts, wrongs, variances = np.zeros((3, 2))
    for side, among in enumerate((pool.labels == 1, pool.labels != 1)):
        wrong, stands_for = pool.wrong[among], 1 / pool.entered[among]
        counts[side], wrongs[side] = max(stands_for.sum(), 1), stands_for @ wrong
        unseen = (counts[side] / (stands_for @ chances[among] + 1)) ** 2 / 2
        variances[side] = (
            (stands_for @ (wrong * (1 - wrong) / chances[among]) + unseen) * rows / (rows + pool.sampled)
        )
    if pool.design == "two_samples":
        shares = ("positive labels that are wrong", "the other rows that are truly positive")
        errors = np.sqrt(variances + wrongs * (1 - wrongs / counts)) / counts
    else:
        shares = ("true positives that are not labelled positive", "rows that are truly positive")
        positives = max(counts[0] - wrongs[0] + wrongs[1], 1)
        missed, prior = wrongs[1] / positives, positives / counts.sum()
        by_missed = (
            missed**2 * variances[0] + (1 - missed) ** 2 * variances[1] + positives * missed * (1 - missed)
        )
        errors = np.sqrt(
            [by_missed / positives**2, (variances.sum() + positives * (1 - prior)) / counts.sum() ** 2]
        )
    first, second = (
        f"±{196 * error:.1f} points on the share of {share}"
        for error, share in zip(errors, shares, strict=True)
    )
    return f"With these {rows:,} rows checked, expect 95% intervals of roughly {first}, and {second}."
