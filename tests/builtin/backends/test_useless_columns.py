import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from corrpipe import CorruptedLabelClassifier, load
from corrpipe.builtin.backends import design
from corrpipe.builtin.backends.auto import Auto
from corrpipe.builtin.backends.blend import blend
from corrpipe.builtin.backends.feature_selection import select_features
from corrpipe.builtin.backends.logistic import Logistic
from corrpipe.builtin.backends.on_columns import OnColumns
from corrpipe.builtin.backends.relevance import relevance
from corrpipe.contracts import Context, CrossFit, Features, Sample
from corrpipe.learning.folds import make_folds
from corrpipe.learning.model import mean_of


def table(rule, rows=2_000, columns=30, flips=0.15):
    """Normal columns, but for the last two, which are categories of five levels."""
    luck = np.random.default_rng(0)
    x = luck.standard_normal((rows, columns), dtype=np.float32)
    x[:, -2:] = luck.integers(5, size=(rows, 2))
    pos = 1.0 * (rule(x) ^ (luck.random(rows) < flips))
    sample = Sample(Features(x, (0,) * (columns - 2) + (5, 5)), pos, 1 - pos)
    return sample, make_folds(pos, 1 - pos, None, 0)


def smooth(x):
    return x[:, 0] + x[:, 1] * x[:, 2] + np.sin(2 * x[:, 3]) > 0.5


@pytest.mark.parametrize(
    ("rule", "useful"),
    [
        (smooth, [0, 1, 2, 3]),
        (lambda x: x[:, 4] ** 2 + x[:, 5] ** 2 > 1.4, [4, 5]),
        (lambda x: x[:, -1] % 2 == x[:, -2] % 2, [28, 29]),
        (lambda x: (x[:, 0] > 1) | ((abs(x[:, 1]) > 0.67) ^ (abs(x[:, 2]) > 0.67)), [0, 1, 2]),
    ],
    ids=["smooth", "round", "categories", "found by trees"],
)
def test_every_fold_keeps_the_useful_columns_and_few_others(rule, useful):
    for found in select_features(*table(rule, 3_000), Context()):
        assert found.useful[useful].all()
        assert len(found.columns) <= len(found.useful) / 3


def test_a_table_of_weak_but_useful_columns_is_left_whole():
    sample, folds = table(lambda x: x[:, :-2].sum(axis=1) > 0)
    assert all(found.useful.all() for found in select_features(sample, folds, Context()))


@pytest.mark.parametrize("usual", [0, 1])
def test_a_rare_flag_is_found_whichever_value_is_the_usual_one(usual):
    sample, folds = table(lambda x: x[:, 0] > 1.9)
    values = sample.features.values
    values[:, 0] = (values[:, 0] > 1.9) ^ usual
    assert all(found.useful[0] for found in relevance(sample, folds))


def test_a_lone_fold_is_tuned_even_if_it_holds_all_the_spare_rows():
    sample, _ = table(lambda x: x[:, 0] > 0, 500, 6)
    folds = make_folds(sample.pos, sample.neg, np.arange(500) % 5, 0)
    assert set(folds.part[folds.spare]) == {0}
    alike, alone = [np.arange(2)] * 5, [np.arange(2), *[np.arange(3)] * 4]
    fits = [OnColumns(Logistic(), each).cross_fit(sample, folds, Context()) for each in (alike, alone)]
    assert np.array_equal(*(fit.margins[folds.part == 0] for fit in fits))


def test_a_wild_value_in_a_useless_column_does_not_decide_a_prediction():
    sample, folds = table(smooth, 1_000)
    model, values = mean_of(Auto().cross_fit(sample, folds, Context()).scorers), sample.features.values.copy()
    values[np.arange(1_000), 4 + np.arange(1_000) % 24] = -9999
    assert roc_auc_score(smooth(values), model.margin(replace(sample.features, values=values))) > 0.95


def test_a_huge_value_outside_the_rows_that_set_the_scale_is_survived(monkeypatch):
    monkeypatch.setattr(design, "LEARNING_ROWS", 100)
    sample, folds = table(lambda x: x[:, 0] > 0, 600, 5)
    sample.features.values[0, 1] = 1e30
    assert design.learning_rows(sample.features, 0).values.max() < 10
    for backend in (Logistic(), Auto()):
        assert roc_auc_score(sample.pos, backend.cross_fit(sample, folds, Context()).margins) > 0.8


def test_what_a_fold_finds_does_not_depend_on_the_labels_that_it_holds_out():
    sample, folds = table(smooth)
    pos = np.where(folds.part == 0, sample.features.values[:, 9] > 0, sample.pos)
    before, after = relevance(sample, folds), relevance(replace(sample, pos=pos, neg=1 - pos), folds)
    assert all(map(np.array_equal, vars(before[0]).values(), vars(after[0]).values()))
    assert all(found.useful[9] for found in after[1:])


def test_pure_noise_scores_an_auc_of_one_half_even_where_chance_chose_columns():
    aucs, chose = [], False
    for seed in range(5):
        sample, folds = table(
            lambda x, seed=seed: np.random.default_rng([seed, 1]).random(600) < 0.5, 600, 100
        )
        chose |= not all(found.useful.all() for found in select_features(sample, folds, Context()))
        aucs.append(roc_auc_score(sample.pos, Auto().cross_fit(sample, folds, Context()).margins))
    assert chose
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.035)


def test_each_fold_scores_its_own_rows_and_the_folds_share_their_work():
    sample, folds = table(smooth, 1_000)
    assert len({found.useful.tobytes() for found in select_features(sample, folds, Context())}) > 1
    fit = Auto().cross_fit(sample, folds, Context())
    margins = np.array([scorer.margin(sample.features) for scorer in fit.scorers])
    assert margins[folds.part, np.arange(1_000)] == pytest.approx(fit.margins, abs=1e-3)
    assert mean_of(fit.scorers).margin(sample.features) == pytest.approx(margins.mean(axis=0), abs=1e-9)


def test_a_small_table_of_mostly_useless_columns_is_learned_saved_and_loaded(tmp_path):
    luck = np.random.default_rng(0)
    x = luck.standard_normal((6_000, 30))
    frame = pd.DataFrame(x).add_prefix("x").assign(kind=luck.choice(list("abcdefgh"), 6_000))
    frame.loc[luck.random(6_000) < 0.01, "x1"] = np.nan
    seen, test = frame[:2_000], frame[2_000:]
    fitted = CorruptedLabelClassifier().fit(seen, smooth(x[:2_000]) ^ (luck.random(2_000) < 0.15))
    assert np.mean(fitted.predict(test) != smooth(x[2_000:])) < 0.045
    assert set(list(fitted.result_.importance)[:4]) == {"x0", "x1", "x2", "x3"}
    fitted.save(tmp_path / "model")
    assert json.loads((tmp_path / "model" / "corrpipe.json").read_text())["format_version"] == 4
    assert load(tmp_path / "model").predict(test).prediction.tolist() == fitted.predict(test).tolist()


@pytest.mark.parametrize(("rows", "least", "most"), [(40, 0.1, 0.5), (20_000, 0, 0)])
def test_a_useless_member_of_a_blend_loses_its_weight_as_the_evidence_grows(rows, least, most):
    sample, folds = table(lambda x: x[:, 0] > 0, rows, 4)
    fits = [CrossFit([None] * 5, margins) for margins in sample.features.values[:, :2].T.astype(float)]
    assert least <= np.mean([mix.weights[1] for mix in blend(fits, sample, folds, Context()).scorers]) <= most
