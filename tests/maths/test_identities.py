"""The papers' identities, on seeded random populations."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from corrpipe.builtin.noise import PositiveConfidence
from corrpipe.maths import mixture
from corrpipe.maths.bootstrap import DRAWS, block_weights, interval, into_unit, random_blocks
from corrpipe.maths.calibration import calibrate
from corrpipe.maths.link import fit_link
from corrpipe.maths.metrics import binned_auc, error_curves
from corrpipe.maths.ranks import ceiling_bound
from corrpipe.maths.tally import Bins, Tally, exact_auc

seeded = settings(derandomize=True, max_examples=40, deadline=None, database=None)
seeds, rates, shares = st.integers(0, 10**6), st.floats(0, 0.48), st.floats(0.05, 0.95)


def population(seed, alpha, beta):
    p, q = np.random.default_rng(seed).dirichlet(np.ones(12), 2)
    return p, q, (1 - alpha) * p + alpha * q, beta * p + (1 - beta) * q


@seeded
@given(seeds, rates, rates)
def test_auc_and_ber_are_affine_under_corruption(seed, alpha, beta):
    p, q, pos, neg = population(seed, alpha, beta)
    assert mixture.true_auc(binned_auc(pos, neg), alpha, beta) == pytest.approx(binned_auc(p, q))
    observed, true = (sum(error_curves(*pair)) / 2 for pair in ((pos, neg), (p, q)))
    assert mixture.true_auc(observed, alpha, beta) == pytest.approx(true)


@seeded
@given(seeds, rates, rates)
def test_corrected_rates_round_trip(seed, alpha, beta):
    p, q, pos, neg = population(seed, alpha, beta)
    corrected = mixture.true_rates(*error_curves(pos, neg), alpha, beta)
    np.testing.assert_allclose(corrected, error_curves(p, q), atol=1e-10)


@seeded
@given(seeds, rates, rates, shares, shares)
def test_equation_10_inverts(seed, alpha, beta, base_rate, prior):
    p, q, pos, neg = population(seed, alpha, beta)
    score = base_rate * pos / (base_rate * pos + (1 - base_rate) * neg)
    ends = mixture.range_from_mixture(base_rate, alpha, beta)
    share = mixture.positive_share(base_rate, alpha, beta)
    found = mixture.shift_prior(mixture.true_probability(score, *ends), share, prior)
    assert found == pytest.approx(prior * p / (prior * p + (1 - prior) * q), abs=1e-9)
    assert mixture.mixture_from_range(base_rate, *ends) == pytest.approx((alpha, beta), abs=1e-9)


@seeded
@given(seeds, shares)
def test_the_pconf_risk_is_the_supervised_risk(seed, prior):
    p, q, loss_if_positive, loss_if_negative = np.random.default_rng(seed).dirichlet(np.ones(12), 4)
    pos, neg = PositiveConfidence().masses(prior * p / (prior * p + (1 - prior) * q))
    pconf = prior * p @ (pos * loss_if_positive + neg * loss_if_negative)
    assert pconf == pytest.approx(prior * p @ loss_if_positive + (1 - prior) * q @ loss_if_negative)


@seeded
@given(seeds, st.sampled_from([1, 3, 12]))
def test_the_exact_auc_is_scikit_learns(seed, digits):
    generator = np.random.default_rng(seed)
    values, labels = generator.normal(size=200).round(digits), np.arange(200) % 2.0
    assert exact_auc(values, labels, 1 - labels) == pytest.approx(roc_auc_score(labels, values))


@seeded
@given(seeds, st.sampled_from([0, 12]), st.floats(-6, 6))
def test_a_given_edge_cuts_the_bins_exactly_where_it_cuts_the_values(seed, digits, edge):
    values = np.random.default_rng(seed).normal(size=1500).round(digits)
    for threshold in (edge, values[0]):
        bins = Bins.fit(values, threshold)
        assert ((bins.of(values) >= bins.of(threshold)) == (values >= threshold)).all()
        assert (bins.of(bins.centres) == np.arange(len(bins))).all()


def test_the_bootstrap_has_the_binomial_spread_and_groups_widen_it():
    labels = np.repeat(np.random.default_rng(0).random(1000) < 0.3, 9).astype(float)
    bins, weights = Bins.fit(labels * 0), block_weights(0)

    def spread(groups):
        tally = Tally.count(bins, bins.of(labels * 0), random_blocks(9000, groups, 0), labels, 1 - labels)
        return np.std((weights @ tally.pos / (weights @ (tally.pos + tally.neg)))[DRAWS])

    assert spread(None) == pytest.approx(np.sqrt(0.21 / 9000), rel=0.15)
    assert spread(np.arange(9000) // 9) == pytest.approx(np.sqrt(0.21 / 1000), rel=0.15)


def test_clipping_leaves_an_interval_its_width():
    replicates = np.append(1.1, np.random.default_rng(0).normal(1.1, 0.01, 300))
    assert interval(into_unit(replicates)) == pytest.approx((0.98, 1.0), abs=0.004)


def test_the_link_recovers_its_own_parameters():
    margins = np.random.default_rng(0).normal(0, 2, (400, 2))
    scores = 0.15 + 0.6 / (1 + np.exp(-(margins @ [1.5, 0.5] - 1)))
    link = fit_link(margins, 1e4 * scores, 1e4 * (1 - scores))
    assert [*link.weights, link.bias, link.floor, link.ceiling] == pytest.approx(
        [1.5, 0.5, -1, 0.15, 0.75], abs=1e-3
    )


@seeded
@given(seeds, st.sampled_from([1.0, 1e6]))
def test_calibration_keeps_the_ranking_even_when_the_labels_do_not_follow_it(seed, mass):
    generator = np.random.default_rng(seed)
    margins, rate = np.sort(generator.normal(0, 4, 50)), generator.random(50)
    scores = calibrate(margins, mass * rate, mass * (1 - rate))(margins)
    assert (np.diff(scores) > 0).all()
    assert scores[0] > 0 and scores[-1] < 1


def test_the_rank_bound_is_seldom_above_the_ceiling():
    labels = (np.random.default_rng(0).random((300, 1000)) < 0.7).astype(float)
    bounds = np.array([ceiling_bound(row, 1 - row) for row in labels])
    assert (bounds > 0.7).mean() < 0.04
    assert bounds.mean() > 0.65
