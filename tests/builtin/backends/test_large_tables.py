import numpy as np
import pytest

from corrpipe import CorruptedLabelClassifier
from corrpipe.builtin.backends.feature_selection import select_features
from corrpipe.builtin.backends.subsamples import some_rows
from corrpipe.contracts import Context, Features, Sample
from corrpipe.learning.folds import make_folds


def fit(rule, rows, columns):
    luck = np.random.default_rng(0)
    x, test = (luck.standard_normal((count, columns), dtype=np.float32) for count in (rows, 20_000))
    model = CorruptedLabelClassifier().fit(x, rule(x) ^ (luck.random(rows) < 0.15))
    return model, np.mean(model.predict(test) != rule(test))


def test_useless_columns_are_dropped_but_a_pure_interaction_is_kept():
    model, error = fit(lambda x: (x[:, 9] > 0.8) | ((x[:, 3] * x[:, 7] > 0) & (x[:, 9] > -1)), 55_000, 14)
    used = {name for name, share in model.result_.importance.items() if share}
    assert {"x3", "x7", "x9"} <= used
    assert len(used) < 8
    assert error < 0.01


@pytest.mark.parametrize("weighted", [False, True])
def test_many_weak_columns_under_heavy_noise_are_kept(weighted):
    luck = np.random.default_rng(0)
    x = luck.standard_normal((24_000, 24), dtype=np.float32)
    truth = x[:, 0] + 0.3 * np.sign(np.sin(3 * x[:, 1:9])).sum(axis=1) > 0
    weights = luck.lognormal(0, 1, len(x)) if weighted else np.ones(len(x))
    pos = weights * (truth ^ (luck.random(len(x)) < 0.3))
    sample, folds = (
        Sample(Features(x, (0,) * 24), pos, weights - pos),
        make_folds(pos, weights - pos, None, 0),
    )
    kept = np.array([each.useful[:9] for each in select_features(sample, folds, Context())])
    assert kept.any(axis=0).all()
    assert kept.mean() > 0.9


def test_a_linear_rule_gets_a_linear_model_on_a_hold_out(tmp_path):
    model, error = fit(lambda x: x.sum(axis=1) > 0, 200_000, 6)
    model.save(tmp_path / "model")
    assert error < 0.005
    assert not list(tmp_path.rglob("neighbours.npz"))
    assert model.result_.noise["rho_pos"].value == pytest.approx(0.15, abs=0.015)


@pytest.mark.parametrize(("rows", "rate"), [(90_000, 0.4), (300_000, 0.4), (300_000, 0.001)])
def test_subsamples_nest_keep_the_rare_label_and_take_no_row_of_a_hold_out(rows, rate):
    pos = 1.0 * (np.random.default_rng(0).random(rows) < rate)
    sample, folds = (
        Sample(Features(np.zeros((rows, 1)), (0,)), pos, 1 - pos),
        make_folds(pos, 1 - pos, None, 0),
    )
    small, large = (some_rows(sample, folds, most, 0) for most in (20_000, 60_000))
    assert np.isin(small, large).all()
    assert pos[small].sum() >= min(pos.sum(), 900)
    assert not folds.is_holdout or (folds.part[large] < 0).all()
