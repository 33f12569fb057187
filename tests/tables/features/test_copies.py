import numpy as np
import pytest
from scipy import sparse

from corrpipe.contracts import Features
from corrpipe.tables.features.copies import copy_groups

ROWS = 600


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def features(values, levels=None, wrap=np.asarray):
    return Features(wrap(np.asarray(values, dtype=np.float32)), levels or (0,) * np.shape(values)[1])


@pytest.mark.parametrize("wrap", [np.asarray, sparse.csr_matrix])
def test_copies_and_nothing_else_share_a_group(rng, wrap):
    values = rng.normal(size=(ROWS, 8))
    values[:, :5] = 0
    assert copy_groups(features(values, wrap=wrap), None) is None
    values[3, 6] = np.nan
    values[10] = values[3]
    values[10, 0] = -0.0
    codes = copy_groups(features(values, wrap=wrap), None)
    assert codes[10] == codes[3]
    assert sorted(set(codes)) == list(range(ROWS - 1))


def test_an_oversampled_table_is_grouped(rng):
    codes = copy_groups(features(np.tile(rng.normal(size=(100, 3)), (10, 1))), None)
    np.testing.assert_array_equal(codes, np.tile(np.arange(100), 10))


@pytest.mark.parametrize("columns", [2, 5])
def test_repeats_among_few_cells_are_natural(rng, columns):
    assert copy_groups(features(rng.integers(0, 3, (2000, columns))), None) is None


def test_a_very_common_row_does_not_swamp_a_fold(rng):
    values = rng.normal(size=(ROWS, 3))
    values[:200] = 0
    assert copy_groups(features(values), None) is None


def test_a_copy_joins_the_groups_that_it_is_in(rng):
    values, groups = rng.normal(size=(ROWS, 3)), np.arange(ROWS) // 2
    np.testing.assert_array_equal(copy_groups(features(values), groups), groups)
    values[0] = values[2]
    np.testing.assert_array_equal(copy_groups(features(values), groups), np.maximum(groups - 1, 0))
