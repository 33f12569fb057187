"""The hold-out by hashes."""

import numpy as np
import pandas as pd
import pytest

from corrpipe.cluster.split import Use, make_split
from corrpipe.contracts import Features
from corrpipe.data.labelling import rows_of
from corrpipe.data.roles import assign_roles
from corrpipe.spec.reading import Reading
from corrpipe.spec.schema import Data
from corrpipe.tables.hashing import Purpose, uniform

ROWS = 6_000


def dealt(values, groups=None):
    features = Features(values.astype(np.float32), (0,) * values.shape[1])
    frame = pd.DataFrame({} if groups is None else {"group": groups}, index=range(len(values)))
    reading = Reading("binary", False)
    roles = assign_roles(["y", "x", "group"], Data(path="t", label="y", group="group"), "y", reading, "t")
    rows = rows_of(frame, np.zeros(len(values)), None, roles, reading)
    split = make_split(len(values), len(values) // 2, features, 0)
    return split, rows.positions, split.units(rows, features)


def varied(rows):
    return np.random.default_rng(0).normal(size=(rows, 3))


def test_draws_are_uniform_and_independent():
    keys = np.arange(20_000)
    draws = np.array(
        [uniform(keys, 0, Purpose.SPLIT), uniform(keys, 1, Purpose.SPLIT), uniform(keys, 0, Purpose.BLOCK)]
    )
    assert np.sort(draws) == pytest.approx(np.tile(keys / len(keys), (3, 1)), abs=0.015)
    assert np.corrcoef([*draws, np.roll(draws[0], 1)]) == pytest.approx(np.eye(4), abs=0.03)


def test_copies_of_a_row_share_their_fate():
    split, numbers, units = dealt(np.tile(varied(ROWS // 3), (3, 1)))
    uses = split.uses(numbers, units).reshape(3, -1)
    assert (uses == uses[0]).all()
    assert (uses == Use.MEASURED).mean() == pytest.approx(split.held, abs=0.04)


def test_a_row_that_fills_much_of_the_table_is_both_trained_on_and_held_out():
    split, numbers, units = dealt(varied(ROWS) * (np.arange(ROWS) >= 1000)[:, None])
    assert (split.uses(numbers, units)[:1000] == Use.MEASURED).mean() == pytest.approx(split.held, abs=0.05)


def test_rows_that_repeat_naturally_are_both_trained_on_and_held_out():
    values = np.random.default_rng(0).integers(3, size=(ROWS, 2))
    split, numbers, units = dealt(values)
    held = pd.Series(split.uses(numbers, units) == Use.MEASURED).groupby(list(values.T)).mean()
    assert held.to_numpy() == pytest.approx(split.held, abs=0.08)


def test_a_group_shares_its_use_and_its_block_and_blanks_are_no_group():
    groups = pd.Series(np.arange(ROWS) % 600).mask(lambda group: group < 100)
    split, numbers, units = dealt(varied(ROWS), groups)
    fates = pd.DataFrame({"use": split.uses(numbers, units), "block": split.blocks(units)})
    assert (fates.groupby(groups).nunique() == 1).all().all()
    assert fates["use"][groups.isna()].nunique() == 3


def test_checked_rows_and_their_groups_are_not_learned_from_and_leave_the_hold_out_as_it_was():
    split, numbers, units = dealt(varied(ROWS), np.arange(ROWS) % 600)
    before, after = (
        each.uses(numbers, units) for each in (split, split.setting_aside(numbers[:50], units[:50], units))
    )
    assert (after[numbers % 600 < 50] >= Use.ASIDE).all()
    assert ((after == Use.MEASURED) == (before == Use.MEASURED)).all()


@pytest.mark.parametrize(
    ("rows", "rare", "held"),
    [(10**7, 10**6, 0.1), (10**5, 50_000, 0.2), (10**7, 8_000, 0.25), (5_000, 900, 0.4)],
)
def test_the_hold_out_grows_when_the_table_or_the_rarer_label_is_small(rows, rare, held):
    assert make_split(rows, rare, Features(varied(10).astype(np.float32), (0, 0, 0)), 0).held == held
