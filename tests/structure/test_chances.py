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
    assert (result.verdict, covers(result.noise["prior"])) == ("verified", True)
    assert result.checked.contradicts_noise_model


def test_a_probability_above_one_is_refused(luck):
    with pytest.raises(InputError, match=r"probability must lie in \[0, 1\].*by 100"):
        CorruptedLabelClassifier("soft").fit(luck.normal(size=(50, 2)), np.arange(50))
