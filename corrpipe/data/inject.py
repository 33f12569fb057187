"""`inject`: corrupt a clean label in the way that the noise model describes."""

from collections.abc import Sequence

import numpy as np

from corrpipe.contracts import Floats, Ints
from corrpipe.errors import InputError
from corrpipe.spec.reading import Reading
from corrpipe.spec.schema import Inject


def corrupt(truth: Floats, inject: Inject, reading: Reading, seeds: tuple[int, ...]) -> Floats:
    """The labels after corruption. NaN marks a row that the corrupted table would not hold.

    Exactly the stated share of each class is flipped, to the nearest row. Under case-control, `rho_pos` of
    both classes form the unlabelled sample, so that it keeps the table's prior; of the other rows, the
    positives are the labelled sample and the negatives are never seen.
    """
    rng = _generator(seeds)
    labels = truth.copy()
    positives, negatives = np.flatnonzero(truth == 1), np.flatnonzero(truth == 0)
    labels[_share(positives, inject.rho_pos, rng)] = 0
    if reading.is_case_control:
        labels[_share(negatives, 1 - inject.rho_pos, rng)] = np.nan
    else:
        labels[_share(negatives, inject.rho_neg, rng)] = 1
    return labels


def corrupt_row_by_row(truth: Floats, inject: Inject, reading: Reading, draws: Floats) -> Floats:
    """As `corrupt`, but each row is decided by its own uniform number in `draws`.

    So the pieces of a table can be corrupted separately, and the stated shares hold only on average.
    """
    lost = draws < inject.rho_pos
    negatives = np.where(lost, 0, np.nan) if reading.is_case_control else draws < inject.rho_neg
    return np.where(truth == 1, ~lost, negatives).astype(float)


def corrupt_classes(truth: Floats, inject: Inject, names: Sequence[str], seeds: tuple[int, ...]) -> Floats:
    """The codes after corruption. Each class gets each label in the stated share, to the nearest row."""
    rng, labels = _generator(seeds), truth.copy()
    for code, shares in enumerate(_matrix(inject, names)):
        rows = rng.permutation(np.flatnonzero(truth == code))
        given = np.append(code, rng.permutation(np.delete(np.arange(len(names)), code)))
        ends = np.rint(np.cumsum(shares[given]) * len(rows)).astype(int)
        labels[rows] = np.repeat(given, np.diff(ends, prepend=0))
    return labels


def _matrix(inject: Inject, names: Sequence[str]) -> Floats:
    """[true class, label]. Each class must keep its own label more often than it gets any other."""
    kept = np.eye(len(names))
    lost = np.roll(kept, 1, axis=1) if inject.to == "next" else (1 - kept) / (len(names) - 1)
    matrix = np.array(inject.matrix or (1 - inject.rho_pos) * kept + inject.rho_pos * lost)
    if len(matrix) != len(names):
        raise InputError(
            f"inject.matrix has {len(matrix)} rows, and needs one for each of {', '.join(names)}.",
            "inject.matrix",
        )
    if (swamped := matrix.diagonal() <= (matrix * (1 - kept)).max(axis=1)).any():
        raise InputError(
            f"After inject, the class {names[swamped.argmax()]!r} would get another label at least as often "
            "as its own, so the two could not be told apart. Lower the noise.",
            "inject",
        )
    return np.asarray(matrix / matrix.sum(axis=1, keepdims=True))


def _generator(seeds: tuple[int, ...]) -> np.random.Generator:
    return np.random.default_rng([7919, *seeds])  # The number keeps these draws apart from the folds'.


def _share(rows: Ints, share: float, rng: np.random.Generator) -> Ints:
    return rng.permutation(rows)[: round(share * len(rows))]
