import numpy as np
import pytest
from scipy.special import expit

from benchmarks.harness import covers
from corrpipe import CorruptedLabelClassifier, InputError


def test_probabilities_are_taken_as_calibrated_until_rows_are_checked(luck):
    X = luck.normal(size=(2000, 2))
    chances = expit(3 * X[:, 0] + luck.normal(size=2000) - 1).round(1)
    model, truth = CorruptedLabelClassifier("soft", backend="logistic"), 1 * (luck.random(2000) < chances)
    result = model.fit(X, chances, truth=truth).result_
    assert (result.verdict, "calibrated" in result.reasons[0]) == ("given", True)
    assert result.noise["prior"].value == pytest.approx(chances.mean())
    assert result.metrics["auc"].value == pytest.approx(result.metrics["auc"].true, abs=0.015)
    np.testing.assert_allclose(model.truth_proba_, chances)
    assert np.abs(model.predict_proba(X)[:, 1] - chances).mean() < 0.1

    truth, sheet = 1 * (luck.random(2000) < chances / 2), model.review(300)
    result = model.fit(X, chances, truth=truth, verified=sheet.assign(verified=truth[sheet.row])).result_
    prior = result.noise["prior"]  # One draw's interval misses one time in twenty, so allow twice as much.
    assert result.verdict == "verified" and abs(prior.value - prior.true) < prior.high - prior.low < 0.15
    assert result.checked.contradicts_noise_model


def test_a_probability_above_one_is_refused(luck):
    with pytest.raises(InputError, match=r"probability must lie in \[0, 1\].*by 100"):
        CorruptedLabelClassifier("soft").fit(luck.normal(size=(50, 2)), np.arange(50))


def test_the_intervals_allow_for_features_that_know_more_than_a_share_of_votes(luck, table):
    shares = luck.binomial(5, np.where(table[1], 0.85, 0.15)) / 5
    result = (
        CorruptedLabelClassifier("soft", backend="logistic").fit(table[0], shares, truth=table[1]).result_
    )
    assert all(covers(result.metrics[name]) for name in ("auc", "err"))


def test_a_rare_class_need_not_reach_one_half(luck):
    X = luck.normal(size=(2000, 2))
    chances = 0.4 * expit(2 * X[:, 0] - 3)
    prior = CorruptedLabelClassifier("soft", backend="logistic").fit(X, chances).result_.noise["prior"]
    assert prior.value == pytest.approx(chances.mean())
