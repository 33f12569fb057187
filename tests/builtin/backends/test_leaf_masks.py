"""The masks give LightGBM's own scores, to the last bit."""

import lightgbm
import numpy as np
import pytest

from corrpipe.builtin.backends.lightgbm import model_text
from corrpipe.builtin.backends.lightgbm.leaf_masks import TREES_AT_ONCE, ZERO, LeafMasks
from corrpipe.builtin.backends.lightgbm.trees import Trees
from corrpipe.builtin.backends.shared_work import MASKED_FROM_ROWS, SharedSum
from corrpipe.contracts import Features

LEVELS = (0, 0, 0, 3, 90, 0)


def table(seed, rows=1500):
    """A number, one with blanks, one with many zeros, two categories with blanks, and a constant."""
    generator = np.random.default_rng(seed)
    values = generator.standard_normal((rows, len(LEVELS)))
    values[:, 2:] = np.column_stack(
        [
            values[:, 2].round(),
            generator.integers(3, size=rows),
            generator.integers(90, size=rows),
            [1] * rows,
        ]
    )
    values[:, [1, 3, 4]] += np.where(generator.random((rows, 3)) < 0.15, np.nan, 0)
    return values, np.sin(np.nan_to_num(values, nan=2) * 2).sum(axis=1) + generator.standard_normal(rows)


def booster(seed=0, rounds=30, **params):
    params = {"verbosity": -1, "num_threads": 1, "min_data_in_leaf": 2, "min_data_per_group": 5, **params}
    return lightgbm.train(params, lightgbm.Dataset(*table(seed), categorical_feature=[3, 4]), rounds)


def awkward(text, seed):
    """New rows, with half of their cells at a threshold, just beside one, or at some other odd value."""
    generator, values = np.random.default_rng(seed), table(seed + 100, MASKED_FROM_ROWS + 49)[0]
    odd = [np.nan, np.inf, -np.inf, 0, -0.0, ZERO, -ZERO, 1e-40, -1, -0.5, 1.5, 31, 32, 90, 5000]
    for pool in (model_text.values(text, "threshold", float), np.array(odd)):
        pool = np.concatenate([pool, np.nextafter(pool, np.inf), np.nextafter(pool, -np.inf)])
        values = np.where(generator.random(values.shape) < 0.3, generator.choice(pool, values.shape), values)
    return values


@pytest.mark.parametrize("leaves", [2, 8, 9, 16, 31, 64])
@pytest.mark.parametrize("missing", [{}, {"zero_as_missing": True}, {"use_missing": False}])
def test_the_scores_are_lightgbm_s_for_any_value(leaves, missing):
    fitted = booster(leaves, num_leaves=leaves, **missing)
    text = fitted.model_to_string()
    masks, values = LeafMasks.of(text), awkward(text, leaves)
    for rows in (values, values.clip(-1e38, 1e38).astype(np.float32)):
        np.testing.assert_array_equal(masks.raw_scores(rows), fitted.predict(rows, raw_score=True))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_sum_of_trees_of_any_size_scores_many_rows_as_it_does_a_few(threads):
    stump = booster(min_gain_to_split=1e9)
    parts = [booster(1, TREES_AT_ONCE, num_leaves=4), stump, booster(2, num_leaves=20)]
    summed = SharedSum([(0.3, Trees(each, 0.5)) for each in parts])
    features = Features(table(3, MASKED_FROM_ROWS)[0].astype(np.float32), LEVELS)
    few = summed.margin(features.take(slice(100)), threads)
    assert "_masks" not in vars(summed)
    np.testing.assert_array_equal(summed.margin(features, threads)[:100], few)
    assert vars(summed)["_masks"] is not None


@pytest.mark.parametrize(
    "params", [{"num_leaves": 65}, {"linear_tree": True}, {"min_gain_to_split": 1e9}, {"rounds": 3}]
)
def test_trees_that_do_not_suit_are_left_to_lightgbm(params):
    fitted, values = booster(**params), table(1, MASKED_FROM_ROWS)[0]
    assert LeafMasks.of(fitted.model_to_string()) is None
    margins = SharedSum([(1.0, Trees(fitted))]).margin(Features(values, LEVELS))
    np.testing.assert_array_equal(margins, fitted.predict(values, raw_score=True))
