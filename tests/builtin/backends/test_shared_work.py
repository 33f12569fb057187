import pickle

import lightgbm
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from corrpipe import CorruptedLabelClassifier, load
from corrpipe.builtin.backends.clusters import Search
from corrpipe.builtin.backends.lightgbm.trees import Narrowed, Trees
from corrpipe.contracts import Features
from corrpipe.learning.model import mean_of


def mixed_table(rows, seed=0):
    luck = np.random.default_rng(seed)
    frame = pd.DataFrame(luck.normal(size=(rows, 4)), columns=list("abcd"))
    frame["kind"] = luck.choice(["x", "y", "z"], rows)
    frame.loc[luck.random(rows) < 0.1, "b"] = np.nan
    return frame, (frame.a + (frame.kind == "x") > 0.3) ^ (luck.random(rows) < 0.1)


@pytest.mark.parametrize("backend", ["auto", "blend", {"name": "lightgbm", "linear_tree": True}])
def test_shared_work_gives_the_mean_of_the_folds(backend, tmp_path):
    CorruptedLabelClassifier(backend=backend).fit(*mixed_table(800)).save(tmp_path / "model")
    model = load(tmp_path / "model")
    features = model.encoder.transform(mixed_table(2_500, 1)[0])
    one_by_one = np.mean([scorer.margin(features) for scorer in model.scorers], axis=0)
    assert mean_of(model.scorers).margin(features, threads=2) == pytest.approx(one_by_one, abs=1e-9)


@pytest.mark.parametrize("columns", [list("abcd"), [*"abcd", "kind"]])
def test_a_row_scores_the_same_alone_as_among_many(columns):
    frame, labels = mixed_table(800)
    fitted = CorruptedLabelClassifier().fit(frame[columns], labels)
    size = len(pickle.dumps(fitted))
    alone = [fitted.decision_function(frame.iloc[[row], ::-1])[0] for row in range(20)]
    assert alone == pytest.approx(fitted.decision_function(frame)[:20], abs=1e-9)
    assert len(pickle.dumps(fitted)) < 1.02 * size


@pytest.mark.parametrize("offset", [0, 300])
def test_the_search_in_float32_finds_what_float64_does(offset):
    luck = np.random.default_rng(0)
    centres, rows = offset + luck.normal(size=(400, 8)), offset + luck.normal(size=(2_000, 8))
    centres[200:] = centres[:200] + 1e-6 * luck.normal(size=(200, 8))
    expected = np.argsort(((rows[:, None] - centres) ** 2).sum(axis=2), axis=1)[:, :6]
    assert (Search(centres).nearest(rows, 6) == expected).mean() > 0.998


def test_trees_on_some_columns_take_the_whole_table_once_widened():
    luck = np.random.default_rng(0)
    values, columns = luck.integers(6, size=(500, 9)).astype(np.float32), np.array([2, 5, 7])
    data = lightgbm.Dataset(values[:, columns], values[:, 5] % 2 + values[:, 7], categorical_feature=[1])
    narrow = Narrowed(Trees(lightgbm.train({"verbosity": -1}, data, 10), 0.5), columns, 9)
    features = Features(values, (0,) * 9)
    assert narrow.widened().margin(features) == pytest.approx(narrow.margin(features))
    assert narrow.widened().importance() == pytest.approx(narrow.importance())


def test_a_very_wide_sparse_table_is_learned_saved_and_loaded(tmp_path):
    luck = np.random.default_rng(0)
    labels = luck.random(600) < 0.4
    telling = sparse.csr_matrix((labels ^ (luck.random(600) < 0.05))[:, None] * 1.0)
    matrix = sparse.hstack([sparse.random(600, 5_000, 0.001, rng=0), telling], "csr")
    fitted = CorruptedLabelClassifier().fit(matrix, labels)
    fitted.save(tmp_path / "model")
    assert next(iter(fitted.result_.importance)) == "x5000"
    assert load(tmp_path / "model").predict(matrix).prediction.tolist() == fitted.predict(matrix).tolist()
