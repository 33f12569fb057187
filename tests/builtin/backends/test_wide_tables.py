"""The default backend works on the principal components of a wide table, and keeps what they would lose."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

from corrpipe import CorruptedLabelClassifier, load
from corrpipe.builtin.backends import feature_selection
from corrpipe.builtin.backends.projection import Projection
from corrpipe.builtin.backends.wide import outstanding
from corrpipe.contracts import Context, Features, Folds, Sample

ROWS, COLUMNS = 800, 200
FOLDS = Folds(np.arange(ROWS) % 5, 5, np.arange(ROWS) % 7 == 0)


def embedding(rows, seed):
    """Columns that mix ten factors with some noise of their own, and the factors."""
    luck = np.random.default_rng(seed)
    factors, mixing = luck.normal(size=(rows, 10)), np.random.default_rng(0).normal(size=(10, COLUMNS))
    return (factors @ mixing / 3 + luck.normal(size=(rows, COLUMNS))).astype(np.float32), factors


def sample(values, labels):
    return Sample(Features(values, (0,) * values.shape[1]), 1.0 * labels, 1.0 - labels)


def test_only_correlated_columns_are_mixed():
    alone = np.random.default_rng(2).normal(size=(ROWS, COLUMNS)).astype(np.float32)
    assert Projection.fit(Features(alone, (0,) * COLUMNS), 0) is None
    both = Features(np.hstack([alone[:, :3], embedding(ROWS, 1)[0]]), (0,) * (3 + COLUMNS))
    assert Projection.fit(both, 0).kept.tolist() == [0, 1, 2]


def test_constant_columns_have_no_components_and_huge_ones_have_the_usual():
    assert Projection.fit(Features(np.ones((ROWS, COLUMNS), np.float32), (0,) * COLUMNS), 0, -np.inf) is None
    tables = [Features(embedding(ROWS, 1)[0] * np.float32(by), (0,) * COLUMNS) for by in (1, 2.0**100)]
    np.testing.assert_array_equal(*(Projection.fit(each, 0)(each).values for each in tables))


@pytest.mark.parametrize("rows", [0, 1, 2_500])
def test_a_projection_is_the_same_on_any_number_of_threads(rows):
    projection = Projection.fit(Features(embedding(ROWS, 1)[0], (0,) * COLUMNS), 0)
    table = Features(embedding(rows, 2)[0], (0,) * COLUMNS)
    np.testing.assert_array_equal(projection(table, 2).values, projection(table).values)


def test_a_fold_keeps_the_columns_that_stand_out_in_its_own_training_rows():
    values, factors = embedding(ROWS, 1)
    projection = Projection.fit(Features(values, (0,) * COLUMNS), 0)
    labels = values[:, 7] ** 2 + values[:, 9] > 1
    found = outstanding(projection, sample(values, labels), FOLDS)
    assert all({7, 9} <= set(each) and len(each) < 5 for each in found)
    assert sum(map(len, outstanding(projection, sample(values, factors[:, 0] > 0), FOLDS))) < 3

    leaked = np.where(FOLDS.part == 0, values[:, 3] > 0, labels)
    assert np.array_equal(outstanding(projection, sample(values, leaked), FOLDS)[0], found[0])


def test_a_table_that_is_tested_in_runs_keeps_its_columns_places(monkeypatch):
    monkeypatch.setattr(feature_selection, "MOST_TESTED_COLUMNS", 10)
    values = np.random.default_rng(0).normal(size=(ROWS, 30)).astype(np.float32)
    labels = values[:, 2] + 2 * values[:, 24] * values[:, 27] > 0
    for each in feature_selection.select_features(sample(values, labels), FOLDS, Context(0)):
        assert {2, 24, 27} <= set(each.columns)
        assert [24, 27] in each.products.tolist()


def test_a_table_of_many_categories_is_tested_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(feature_selection, "MOST_TESTED_COLUMNS", 120)
    values = np.random.default_rng(0).integers(6, size=(ROWS, 120)).astype(np.float32)
    labels = 1.0 * (values[:, 100] > 2)
    table = Sample(Features(values, (6,) * 120), labels, 1 - labels)
    tracemalloc.start()
    found = feature_selection._relevance_in_runs(table, FOLDS)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert all(each.useful[100] for each in found)
    assert peak < 5e6  # In one run, the sums of the pairs alone take 20 MB.


def test_an_embedding_beside_ordinary_columns_is_learned_saved_and_credited(tmp_path):
    def table(rows, seed):
        (values, factors), luck = embedding(rows, seed), np.random.default_rng([seed, 1])
        frame = pd.DataFrame(
            {"age": luck.normal(size=rows), "vector": list(values), "idle": luck.random(rows)}
        )
        frame["vector"] = frame["vector"].mask(luck.random(rows) < 0.02)
        return frame, frame["age"] + factors[:, 0] > 0

    (X, truth), (new, expected) = table(ROWS, 1), table(1_200, 2)
    fitted = CorruptedLabelClassifier().fit(X, truth ^ (np.random.default_rng(3).random(ROWS) < 0.1))
    assert (fitted.predict(new) == expected).mean() > 0.85
    assert list(fitted.result_.importance) == ["vector", "age", "idle"]

    fitted.save(tmp_path / "model")
    assert len(list(tmp_path.rglob("projection.npz"))) == 5
    model = load(tmp_path / "model")
    features = model.encoder.transform(new)
    one_by_one = np.mean([scorer.margin(features) for scorer in model.scorers], axis=0)
    assert model.margins(features) == pytest.approx(one_by_one, abs=1e-9)
    assert model.margins(features.take(slice(1))) == pytest.approx(one_by_one[:1], abs=1e-9)
    assert model.predict(new)["score"].to_numpy() == pytest.approx(fitted._trained.predict(new)["score"])
