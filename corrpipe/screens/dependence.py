"""Two screens for noise that depends on a column: one reads the model's plateaus, and one the checks."""

from collections.abc import Callable, Collection, Iterator

import numpy as np
from scipy.special import ndtri

from corrpipe.contracts import Features, Floats, Ints, Mask
from corrpipe.inference.contradictions import association
from corrpipe.screens.columns import Columns
from corrpipe.screens.sample import ScreenedRows

#: The fewest rows in a group. Its top third then has a standard error of at most 9 points.
LEAST_ROWS = 100
#: The least step in the label rate that counts. In a large table a smaller one is significant even where a
#: group is merely less clear. It is about the width of a rate's interval on the `grid`.
LEAST_GAP = 0.08
#: The probability that a table with plain noise draws the warning, shared among all tests (Bonferroni).
FALSE_ALARMS = 0.005
#: A label rate that still climbs from a group's middle third to its top third may climb this many times as
#: much again. A straight line would climb half as much. More would hide real steps.
CLIMB = 1.5


def steps_in_plateaus(columns: Columns, rows: ScreenedRows) -> list[int]:
    """Return the columns that split a class's clearest rows into two groups with different, flat label rates.

    A group that is merely less clear has a label rate that still climbs with the score, and is passed over.
    Only one row of each unit is used. The column with the strongest evidence comes first.
    """
    at = np.arange(len(rows.labels)) if rows.units is None else np.unique(rows.units, return_index=True)[1]
    return steps_among(columns.features.take(at), halves(rows.scores[at], rows.labels[at]).values())


def steps_among(features: Features, sides: Collection[tuple[Ints, Floats]]) -> list[int]:
    """Return the columns with such a step on any of these `sides`, which are as `halves` gives them."""

    def z_score(inside: Mask) -> float:
        return max(_step_between(agree[inside[side]], agree[~inside[side]]) for side, agree in sides)

    return _significant(features, z_score, FALSE_ALARMS / 2)


def among_checks(rows: ScreenedRows) -> list[str]:
    """Return the names of the columns that predict a wrong label among checked rows with the same answer."""
    if (checks := rows.checks) is None:
        return []
    labels, answers, weights = checks.labels, checks.answers, checks.design_weights
    columns = Columns.of(checks.features, rows.names, 1.0 * (labels != answers))

    def z_score(inside: Mask) -> float:
        classes = answers == 1, answers == 0
        return max(abs(association(1.0 * inside[each], labels[each], weights[each])) for each in classes)

    return [columns.names[j] for j in _significant(columns.features, z_score, FALSE_ALARMS)]


def halves(margins: Floats, labels: Floats) -> dict[str, tuple[Ints, Floats]]:
    """Split the rows, in order of score, into the floor's side and the ceiling's.

    Return for each side its rows, the clearest last, and whether each has the label that the side expects.
    """
    order = np.argsort(margins, kind="stable")
    middle = int(np.argmin(np.cumsum(labels[order] - labels.mean()))) + 1  # where the rate crosses its mean
    upper, lower = order[middle:], order[middle - 1 :: -1]
    return {"ceiling": (upper, labels[upper]), "floor": (lower, 1 - labels[lower])}


def _significant(features: Features, z_score: Callable[[Mask], float], level: float) -> list[int]:
    """Return the columns with a split whose z-score is significant, the strongest first.

    The `level` is shared among all the splits and the two classes (Bonferroni).
    """
    tests = sorted(((z_score(inside), column) for column, inside in _splits(features)), reverse=True)
    needed = ndtri(1 - level / (2 * max(len(tests), 1)))
    return list(dict.fromkeys(column for z, column in tests if z > needed))


def _step_between(one: Floats, two: Floats) -> float:
    """Return the z-score of the gap between two groups' label rates among their clearest rows, or 0 if small.

    Each group's labels come with the clearest last. The gap is reduced by as much as the lower group's rate
    might still climb. It is 0 if the upper group's rate still climbs: then even those rows overlap.
    """
    if min(len(one), len(two)) < LEAST_ROWS:
        return 0.0
    lower, upper = sorted((one, two), key=lambda group: group[len(group) // 2 :].mean())
    (rise, luck), (climb, doubt) = _climb(upper), _climb(lower)
    (top, top_variance), (level, variance) = _rate(upper[len(upper) // 2 :]), _rate(_thirds(lower)[2])
    gap = top - level - CLIMB * (max(climb, 0) + doubt)
    is_step = gap > LEAST_GAP and rise - 2 * luck < LEAST_GAP
    return float(gap / np.sqrt(top_variance + variance)) if is_step else 0.0


def _climb(agree: Floats) -> tuple[float, float]:
    """Return how far the label rate rises from the middle third to the top third, and its standard error."""
    (shoulder, one), (level, two) = map(_rate, _thirds(agree)[1:])
    return level - shoulder, float(np.sqrt(one + two))


def _thirds(agree: Floats) -> list[Floats]:
    return np.split(agree, [len(agree) // 3, len(agree) * 2 // 3])


def _rate(agree: Floats) -> tuple[float, float]:
    """Return the label rate, with one pseudo-count of each label, and its variance."""
    rate = float(agree.sum() + 1) / (len(agree) + 2)
    return rate, abs(rate * (1 - rate)) / len(agree)


def _splits(features: Features) -> Iterator[tuple[int, Mask]]:
    """Yield each column with the ways to split the rows in two by it.

    They are: blank or not; above a number's median or not; and each of a category's six commonest values.
    """
    for column, cells in enumerate(np.ascontiguousarray(features.values.T)):
        blank = np.isnan(cells)
        if blank.all():
            continue
        if blank.any():
            yield column, blank
        if levels := features.levels[column]:
            yield from ((column, cells == code) for code in range(min(levels - (levels == 2), 6)))
        else:
            median = np.median(cells[~blank])
            yield column, cells > median if (cells > median).any() else cells >= median
