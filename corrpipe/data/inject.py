"""`inject`: corrupt a clean label in the way that the noise model describes."""

import numpy as np

from corrpipe.contracts import Floats, Ints
from corrpipe.data.roles import Reading
from corrpipe.errors import InputError
from corrpipe.spec.schema import Inject, Pipeline

#: Keeps these draws apart from those that the same seed makes for the folds.
_STREAM = 7919


def check_injection(config: Pipeline, reading: Reading) -> None:
    """Refuse an injection that the noise model could not have produced."""
    inject = config.inject
    if inject is None:
        return
    if reading.label_kind == "confidence":
        raise InputError(
            "inject flips yes/no labels, but this noise model reads confidences. "
            "Remove inject; to check the method, name a column of true labels in data.truth.",
            "inject",
        )
    if config.data.truth is not None:
        raise InputError(
            "inject takes the label for the truth, so there cannot be a data.truth too. "
            "Name the clean column in data.label, and remove data.truth.",
            "inject",
        )
    if reading.label_kind == "positive_unlabelled" and inject.rho_neg > 0:
        raise InputError(
            "inject.rho_neg labels negatives as positive, which a positive-unlabelled noise model rules out. "
            "Remove it, or use noise: ccn.",
            "inject.rho_neg",
        )
    if _is_case_control(reading) and inject.rho_pos == 0:
        raise InputError(
            "Under case-control, inject.rho_pos is the share of rows that form the unlabelled sample. "
            "Set it above 0, for instance to 0.7.",
            "inject.rho_pos",
        )


def corrupt(truth: Floats, inject: Inject, reading: Reading, seeds: tuple[int, ...]) -> Floats:
    """The labels after corruption. NaN marks a row that the corrupted table would not hold.

    Exactly the stated share of each class is flipped, to the nearest row. Under case-control, `rho_pos` of
    both classes form the unlabelled sample, so that it keeps the table's prior; of the other rows, the
    positives are the labelled sample and the negatives are never seen.
    """
    rng = np.random.default_rng([_STREAM, *seeds])
    labels = truth.copy()
    positives, negatives = np.flatnonzero(truth == 1), np.flatnonzero(truth == 0)
    labels[_share(positives, inject.rho_pos, rng)] = 0
    if _is_case_control(reading):
        labels[_share(negatives, 1 - inject.rho_pos, rng)] = np.nan
    else:
        labels[_share(negatives, inject.rho_neg, rng)] = 1
    return labels


def corrupt_by_chance(truth: Floats, inject: Inject, reading: Reading, chance: Floats) -> Floats:
    """As `corrupt`, but a row's fate follows from its own `chance` in [0, 1), so shares hold on average."""
    lost = chance < inject.rho_pos
    negatives = np.where(lost, 0, np.nan) if _is_case_control(reading) else chance < inject.rho_neg
    return np.where(truth == 1, ~lost, negatives).astype(float)


def _is_case_control(reading: Reading) -> bool:
    return reading.two_samples and reading.label_kind == "positive_unlabelled"


def _share(rows: Ints, share: float, rng: np.random.Generator) -> Ints:
    return rng.permutation(rows)[: round(share * len(rows))]
