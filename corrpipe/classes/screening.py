"""The screens of `screens/` for a label with classes: near-copies, leaks, and noise that follows a column."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from corrpipe.builtin.backends.lightgbm.backend import LightGBM
from corrpipe.classes.joint import MOST_ROWS, fit_joint
from corrpipe.classes.link import ClassLink
from corrpipe.contracts import Context, Features, Floats, Folds, Ints, Sample
from corrpipe.errors import Notice
from corrpipe.inference.plateaus import LEAST_PLATEAU_ROWS, NEAR_CERTAIN
from corrpipe.maths.mixture import ratio
from corrpipe.rows import ScoredRows
from corrpipe.screens import findings
from corrpipe.screens.columns import FEWEST_ROWS, Columns
from corrpipe.screens.dependence import LEAST_ROWS, steps_among
from corrpipe.screens.leaks import GIVEAWAY_CODE
from corrpipe.screens.near_copies import MANY, has_near_copies
from corrpipe.screens.reduced_models import FOLDS, LEAST_GAIN, ROUNDS

#: The F1 of a column's guess of the label from which a reduced model is trained without the column: as a
#: mean over the rows, or for one class. Less only costs time.
TELLS_ALL, TELLS_ONE = 0.7, 0.95


@dataclass(frozen=True)
class Screened:
    """The faults that were found. Each discredits the estimated noise, and the first kind the scores too."""

    about_scores: Sequence[Notice] = ()
    about_noise: Sequence[Notice] = ()
    #: Warnings that change no verdict.
    cautions: Sequence[Notice] = ()


def screen(
    rows: ScoredRows, link: ClassLink, feature_names: Sequence[str], seed: int, threads: int
) -> Screened:
    """Search a sample of the measured `rows`, if their scores were learned from features with these names."""
    if not feature_names or rows.features is None or rows.measured.sum() < 2 * LEAST_PLATEAU_ROWS:
        return Screened()
    at = np.sort(np.random.default_rng([seed, 8]).permutation(np.flatnonzero(rows.measured))[:MOST_ROWS])
    labels, eta = rows.labels[at].astype(int), link(rows.scores[at])
    count, units = eta.shape[1], None if rows.units is None else rows.units[at]
    # Every other class, by size, makes a yes/no label that copies of a row share whenever they share theirs.
    half = 1.0 * np.isin(labels, np.argsort(np.bincount(labels))[::2])
    columns = Columns.of(rows.features.take(at), feature_names, half)
    if has_near_copies(columns, half, units, count):
        return Screened([findings.NEAR_COPIES])

    blocks = rows.blocks[at]
    guesses = np.array([_guesses(columns, j, labels, blocks, count) for j in range(len(columns))], dtype=int)
    f1 = np.array([_f1(each, labels, count) for each in guesses]).reshape(-1, count)
    sizes = np.bincount(labels, minlength=count)
    mean = f1 @ sizes / len(labels)
    tells = ((f1 >= TELLS_ONE) & (sizes >= LEAST_PLATEAU_ROWS)).any(axis=1) & columns.is_coded
    strong, confirmed = np.flatnonzero(tells | (mean >= TELLS_ALL)), []
    if 0 < len(strong) < rows.features.values.shape[1]:
        reduced = _reduced_model(columns.without(strong), labels, blocks, count, Context(seed, threads))
        confirmed = [j for j in strong.tolist() if _copies_wrong_labels(guesses[j], labels, reduced)]
    if leaks := findings.leak_warning(columns, confirmed, np.flatnonzero(np.isclose(mean, 1)).tolist()):
        return Screened(leaks)
    cautions = findings.possible_leak(
        columns, np.flatnonzero(columns.is_coded & (mean >= GIVEAWAY_CODE)).tolist()
    )
    varying = [columns.names[j] for j in _steps(columns.features, eta, labels, units)]
    return Screened((), findings.dependent_noise(varying), cautions)


def _guesses(columns: Columns, column: int, labels: Ints, blocks: Ints, count: int) -> Ints:
    """For each row, the commonest label of the rows in other folds that are in its group of this column."""
    groups = columns.codes[:, column] if columns.values[column] <= MANY else columns.groups(column)
    fold = blocks % FOLDS
    votes = np.zeros((FOLDS, groups.max() + 1, count), dtype=np.int32)
    np.add.at(votes, (fold, groups, labels), 1)
    return np.asarray((votes.sum(axis=0) - votes).argmax(axis=2)[fold, groups])


def _f1(guesses: Ints, labels: Ints, count: int) -> Floats:
    right = np.bincount(labels, guesses == labels, count)
    return ratio(2.0 * right, 1.0 * np.bincount(np.append(labels, guesses), minlength=count))


def _reduced_model(features: Features, labels: Ints, blocks: Ints, count: int, context: Context) -> Floats:
    """Rows by classes: the probability of each true class, by a few trees on these features."""
    backend, margins = LightGBM(num_iterations=ROUNDS, learning_rate=0.2), np.zeros((len(labels), count))
    folds = Folds(blocks % FOLDS, FOLDS, blocks % 7 == 0)
    for code in range(count):
        pos = 1.0 * (labels == code)
        if np.bincount(2 * folds.part + (labels == code), minlength=2 * FOLDS).min() >= FEWEST_ROWS:
            margins[:, code] = backend.cross_fit(Sample(features, pos, 1 - pos), folds, context).margins
    return fit_joint(margins, labels, np.ones(len(labels)), context.seed).link(margins)


def _copies_wrong_labels(guesses: Ints, labels: Ints, reduced: Floats) -> bool:
    """Whether a column repeats the label in many rows that the reduced model is sure are of another class.

    Only labels that have near-certain rows of their own count. The column may be all that tells the others.
    """
    certain, count = reduced.max(axis=1) > NEAR_CERTAIN, reduced.shape[1]
    guesses, labels, classes = guesses[certain], labels[certain], reduced[certain].argmax(axis=1)
    told = (np.bincount(classes, minlength=count) >= LEAST_PLATEAU_ROWS) & (
        _f1(guesses, labels, count) >= TELLS_ALL
    )
    copied = told[labels] & (guesses == labels) & (labels != classes)
    return bool(copied.sum() >= max(LEAST_GAIN * told[labels].sum(), 2 * FEWEST_ROWS))


def _steps(features: Features, eta: Floats, labels: Ints, units: Ints | None) -> list[int]:
    """The columns that split the clearest rows into groups with different, flat rates of right labels.

    The classes are pooled, each with its own rate taken out, so that a column which tells them is not named.
    """
    at = np.arange(len(labels)) if units is None else np.unique(units, return_index=True)[1]
    classes = eta[at].argmax(axis=1)
    sizes, right = np.bincount(classes), 1.0 * (labels[at] == classes)
    order = np.lexsort((eta[at].max(axis=1), classes))
    place = (np.argsort(order) - (np.cumsum(sizes) - sizes)[classes]) / sizes[classes]
    upper = place >= 0.5
    rates = ratio(np.bincount(classes, right * upper), np.bincount(classes, upper))
    right += right[upper].sum() / max(upper.sum(), 1) - rates[classes]
    order = np.argsort(place, kind="stable")
    order = order[sizes[classes[order]] >= LEAST_ROWS / 2]
    return steps_among(features.take(at), [(order, right[order])])
