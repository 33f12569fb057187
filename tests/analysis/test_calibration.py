"""The calibration against the true label, and the fingerprints and versions beside it."""

import numpy as np
import pytest
from scipy.special import expit

import corrpipe

GIVEN = {"name": "ccn", "rho_pos": 0.1, "rho_neg": 0.1}
RNG = np.random.default_rng(0)
ODDS = RNG.normal(0, 3, 8000)
TRUTH = 1.0 * (RNG.random(8000) < expit(ODDS))
LABELS = np.abs(TRUTH - (RNG.random(8000) < 0.1))
CHECKS = {"verified": np.where(np.arange(8000) < 1000, TRUTH, np.nan), "verified_at_random": True}


@pytest.mark.parametrize(
    ("known", "source", "rows"),
    [({"truth": TRUTH}, "verified", 8000), (CHECKS, "verified", 1000), ({}, "given", 8000)],
)
def test_true_probabilities_are_told_from_shifted_ones(known, source, rows):
    right, wrong = (
        corrpipe.evaluate(LABELS, expit(ODDS + by), GIVEN, **known).calibration for by in (0, 1.5)
    )
    assert (right.status, right.error.source, right.rows) == ("calibrated", source, rows)
    assert wrong.status == "miscalibrated"
    assert wrong.error.low < np.mean(expit(ODDS + 1.5) - expit(ODDS)) < wrong.error.high


def test_it_is_unknown_where_the_evidence_would_be_circular_or_there_is_no_probability():
    model = corrpipe.CorruptedLabelClassifier(noise=GIVEN, backend="logistic").fit(
        ODDS[:900, None], LABELS[:900]
    )
    results = model.result_, corrpipe.evaluate(LABELS, ODDS, GIVEN), corrpipe.audit(LABELS, GIVEN)
    assert [(each.calibration.status, each.calibration.error) for each in results] == [("unknown", None)] * 3
    for result in results:
        assert result.versions["numpy"] == np.__version__
        assert result.fingerprint in result._repr_html_()
    # An audit's page speaks of no model, and so of no calibration.
    assert ["cannot be known" in each._repr_html_() for each in results] == [True, True, False]


def test_the_fingerprint_repeats_and_changes_with_one_label():
    labels = LABELS[:200]
    first, again, changed = (
        corrpipe.audit(each, GIVEN).fingerprint
        for each in (labels, labels.tolist(), np.append(1 - labels[0], labels[1:]))
    )
    assert first == again != changed


def test_the_likeliest_class_is_judged_by_checks():
    rng = np.random.default_rng(1)
    true = rng.dirichlet([0.5] * 3, 3000)
    truth, sharp = rng.multinomial(1, true).argmax(axis=1), true**4 / (true**4).sum(axis=1, keepdims=True)
    labels = np.where(rng.random(3000) < 0.1, (truth + 1) % 3, truth)
    checks = {"verified": np.where(np.arange(3000) < 1000, truth, np.nan), "verified_at_random": True}
    right, wrong = (
        corrpipe.evaluate(labels, each, classes="all", **checks).calibration for each in (true, sharp)
    )
    assert right.error.low == 0 and wrong.status == "miscalibrated"
