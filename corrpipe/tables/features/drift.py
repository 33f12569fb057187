"""Which columns of a table are unlike those of training, and how.

A difference counts only if it is both large and beyond chance, so neither many rows nor few raise an alarm.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence

import numpy as np
from scipy.special import chdtri, rel_entr

from corrpipe.contracts.types import Floats, Mask
from corrpipe.errors import Notice
from corrpipe.tables.features.columns import Column
from corrpipe.tables.features.profile import (
    BINNED,
    BLANK,
    FAR,
    LOGS,
    NEGATIVE,
    SQUARED_LOGS,
    ZERO,
    Census,
    Profile,
)
from corrpipe.tables.names import listed

#: The share of a column's values that must have moved. A normal column has then moved by 0.8 deviations.
LARGE = 0.3
#: The significance level of each test, which is shared among the columns (Bonferroni).
FALSE_ALARMS = 1e-6
FEWEST_SHIFTED_ROWS = 15
_MOST_DESCRIBED = 8
_FILLED = slice(ZERO, BINNED.stop)
_WORDING = {
    "blank_columns": ("Blanks are unlike those of training", "Check that the table was exported in full."),
    "rescaled_columns": ("Values are on another scale than in training", "Check the units."),
    "shifted_columns": ("Values have clearly shifted since training", "Check the source, or train again."),
}
DRIFT_CODES = tuple(_WORDING)


def find_drift(
    profile: Profile,
    columns: Sequence[Column],
    census: Census,
    unread: Mapping[str, int],
    expected: Collection[str] = (),
) -> list[Notice]:
    """A warning for each kind of drift (blanks, scale, shift) between the training profile and a census.

    `columns` are those of the profile. `unread` counts each column's unreadable cells, which do not count
    as blanks. The columns whose move is `expected` get no warning.
    """
    if not census.rows:
        return []
    old, new = profile.counts, census.effective
    if unread:
        cells = np.array([unread.get(column.name, 0) for column in columns])
        new[:, BLANK] = np.maximum(new[:, BLANK] - cells * census.rows / census.squared_weights, 0)
    found: dict[str, dict[str, str]] = {code: {} for code in _WORDING}
    for j in np.flatnonzero(_blank(old, new, profile.thorough)).tolist():
        now, before = (each[j, BLANK] / each[j, : BINNED.stop].sum() for each in (new, old))
        if now > before or columns[j].name not in unread:
            found["blank_columns"][columns[j].name] = f"is blank in {_against(now, before, 'the rows')}"
    moved: dict[str, list[tuple[int, bool]]] = {}
    for j, far in _moved(old, new, columns, profile.thorough, census.rows):
        moved.setdefault(columns[j].name, []).append((j, far))
    for name, ((j, far), *more) in moved.items():
        if columns[j].kind == "vector":
            own = np.array([column.name == name for column in columns])
            code, how = _cause_in_vector(old[own], new[own], far, 1 + len(more))
        else:
            code, how = _cause(columns[j], profile.edges[j], old[j], new[j], far)
        found[code][name] = how
    found = {code: {name: own[name] for name in own if name not in expected} for code, own in found.items()}
    return [_notice(code, described) for code, described in found.items() if described]


def how_moved(column: Column, edges: Floats, old: Floats, new: Floats) -> str:
    """What happened to a column whose counts have changed, as the end of a sentence that names it."""
    before, now = _shares(old[: BINNED.stop]), _shares(new[: BINNED.stop])
    if abs(now[BLANK] - before[BLANK]) >= np.abs(now - before).sum() / 4:
        return f"is taken as missing in {_against(now[BLANK], before[BLANK], 'the rows')}"
    return _cause(column, edges, old, new, bool(new[FAR] > new[BINNED].sum() / 2))[1]


def _blank(old: Floats, new: Floats, thorough: bool) -> Mask:
    """For each column, whether its share of blanks has changed by much, and by more than chance."""
    if not (old[:, BLANK].any() or new[:, BLANK].any()):
        return np.zeros(len(old), dtype=bool)
    old, new = (np.column_stack([each[:, BLANK], each[:, _FILLED].sum(axis=1)]) for each in (old, new))
    before, now = _shares(old)[:, 1], _shares(new)[:, 1]
    large = (np.abs(now - before) >= LARGE) | (now < before / 5)
    unheard_of = thorough & (before == 1) & (now == 0) & (new[:, 0] > 0.5)
    return np.asarray(unheard_of | (large & _is_significant(old, new)))


def _moved(
    old: Floats, new: Floats, columns: Sequence[Column], thorough: bool, rows: int
) -> Iterator[tuple[int, bool]]:
    """The index of each column whose values have moved, and whether many lie far outside the training
    range.

    Dates are left out, since they always move on.
    """
    if rows < FEWEST_SHIFTED_ROWS and not new[:, FAR].any():
        return
    outside = [
        np.column_stack([each[:, FAR], each[:, BINNED].sum(axis=1) - each[:, FAR]]) for each in (old, new)
    ]
    share = _shares(outside[1])[:, 0]
    far = (thorough & (share > 0.5)) | ((share >= 0.05) & _is_significant(*outside))
    shifted = _differ(old[:, _FILLED], new[:, _FILLED])
    apart_from_zeros = _differ(old[:, BINNED], new[:, BINNED])
    for j in np.flatnonzero(far | shifted | apart_from_zeros).tolist():
        if columns[j].kind in ("number", "vector") or (shifted[j] and columns[j].kind != "date"):
            yield j, bool(far[j])


def _differ(old: Floats, new: Floats) -> Mask:
    """For each row of counts, whether the total variation distance is large, and significant."""
    moved = np.abs(_shares(new) - _shares(old)).sum(axis=1) / 2
    return np.asarray((moved >= LARGE) & (new.sum(axis=1) >= FEWEST_SHIFTED_ROWS) & _is_significant(old, new))


def _is_significant(old: Floats, new: Floats) -> Mask:
    """For each row of counts, whether a G-test rejects that the two samples share one distribution."""
    old, new = np.maximum(old, 0), np.maximum(new, 0)
    pooled = _shares(old + new)
    g = 2 * sum(rel_entr(each, pooled * each.sum(axis=1, keepdims=True)).sum(axis=1) for each in (old, new))
    return np.asarray(g > chdtri(old.shape[1] - 1, FALSE_ALARMS / len(old)))


def _shares(counts: Floats) -> Floats:
    return np.asarray(counts / np.maximum(counts.sum(axis=-1, keepdims=True), 1e-9))


def _cause(column: Column, edges: Floats, old: Floats, new: Floats, far: bool) -> tuple[str, str]:
    """The code of the notice, and what happened to this column."""
    if column.kind == "text":
        return "shifted_columns", "has texts of another length"
    if column.kind == "vector":
        return "shifted_columns", "has moved in some of its numbers"
    if column.kind == "number" and (factor := _factor(old, new, far)):
        percent = 30 < max(factor, 1 / factor) < 300
        return "rescaled_columns", _times(factor) + " (12% is read as 0.12, and 12 as 12)" * percent
    if far:
        share = new[FAR] / new[BINNED].sum()
        return "rescaled_columns", f"is far outside its training range in {_percent(share)} of its values"
    before, now = _shares(old[_FILLED]), _shares(new[_FILLED])
    if column.kind == "category":
        grown = int(np.argmax(now - before))
        bins = np.append(0, 1 + np.searchsorted(edges, np.arange(1, len(column.categories))))
        names = listed([column.categories[code] for code in np.flatnonzero(bins == grown)], 3)
        return "shifted_columns", f"has {names} in {_against(now[grown], before[grown], 'its values')}"
    if column.kind == "boolean" or abs(now[0] - before[0]) >= LARGE / 2:
        zero = "false" if column.kind == "boolean" else "0"
        return "shifted_columns", f"is {zero} in {_against(now[0], before[0], 'its values')}"
    below = np.cumsum(_shares(new[BINNED]) - _shares(old[BINNED]))
    if min(below.max(), -below.min()) >= LARGE / 3:
        return "shifted_columns", f"is {'more' if below.argmax() < below.argmin() else 'less'} spread out"
    return "shifted_columns", f"is {'lower' if below.max() > -below.min() else 'higher'}"


def _cause_in_vector(old: Floats, new: Floats, far: bool, moved: int) -> tuple[str, str]:
    """As `_cause`, for a vector that has a row of counts for each of its numbers, of which some `moved`."""
    if factor := _factor(old.sum(axis=0), new.sum(axis=0), far):
        return "rescaled_columns", _times(factor)
    return "shifted_columns", f"has moved in {moved:,} of the {len(old):,} numbers that are watched"


def _times(factor: float) -> str:
    size = f"{float(f'{max(factor, 1 / factor):.2g}'):,g}"
    return f"is about {size} times {'larger' if factor > 1 else 'smaller'}"


def _factor(old: Floats, new: Floats, far: bool) -> float | None:
    """The ratio of the geometric means of |x|, if the signs and the spread of log |x| are as they were."""
    sizes = np.array([old[BINNED].sum(), new[BINNED].sum()])
    if not sizes.all() or not (old[LOGS:].any() or far):
        return None
    means = np.array([old[LOGS], new[LOGS]]) / sizes
    spreads = np.sqrt(np.maximum(np.array([old[SQUARED_LOGS], new[SQUARED_LOGS]]) / sizes - means**2, 1e-3))
    same_signs = abs(old[NEGATIVE] / sizes[0] - new[NEGATIVE] / sizes[1]) < 0.2
    same_shape = (same_signs and spreads.max() < 1.5 * spreads.min()) or (
        sizes[1] < FEWEST_SHIFTED_ROWS and far
    )
    step = float(means[1] - means[0])
    return float(np.exp(step)) if same_shape and abs(step) >= np.log(1.5) else None


def _against(now: float, before: float, whole: str) -> str:
    return f"{_percent(now)} of {whole}, against {_percent(before)} in training"


def _percent(share: float) -> str:
    return f"{share:.0%}" if 0.05 < share < 0.95 else f"{round(100 * share, 1):g}%"


def _notice(code: str, described: Mapping[str, str]) -> Notice:
    parts = [f"{name!r} {how}" for name, how in described.items()]
    if len(parts) > _MOST_DESCRIBED:
        parts[_MOST_DESCRIBED:] = [f"also {listed(list(described)[_MOST_DESCRIBED:], 20)}"]
    trouble, advice = _WORDING[code]
    return Notice(code, f"{trouble}, so the scores may be wrong: {'; '.join(parts)}. {advice}")
