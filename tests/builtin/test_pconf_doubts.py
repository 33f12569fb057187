"""Pconf doubts its figures where the reweighted positives cannot stand for the negatives."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from corrpipe.builtin.noise import PositiveConfidence


def doubts(confidences, prior=None):
    noise = PositiveConfidence(prior)
    return " ".join(noise.doubts(*noise.masses(np.asarray(confidences))))


def gaussians(gap, rows=2000, seed=0):
    """The exact confidences of positives, when equally likely classes lie `gap` deviations apart."""
    return expit(gap * np.random.default_rng(seed).normal(size=rows) + gap**2 / 2)


@pytest.mark.parametrize("prior", [None, 0.5])
def test_overlapping_classes_raise_no_doubt(prior):
    assert not any(doubts(gaussians(1, seed=seed), prior) for seed in range(50))


def test_distant_classes_are_doubted_however_many_rows_there_are():
    assert "worth about" in doubts(gaussians(3))
    assert "trail off" in doubts(gaussians(2, rows=100_000))


def test_noisy_confidences_are_doubted():
    noise = np.random.default_rng(1).normal(0, 0.1, 20_000)
    assert "inexact" in doubts(np.clip(gaussians(1, 20_000) + noise, 0.01, 1))


@pytest.mark.parametrize("lowest", [0.7, 1])
def test_confidences_that_are_all_high_place_no_boundary(lowest):
    assert "50% or less" in doubts(np.linspace(lowest, 1, 2000))


@pytest.mark.parametrize("prior", [0.43, 0.57])
def test_a_prior_that_the_confidences_contradict_is_doubted(prior):
    assert "given prior" in doubts(gaussians(1), prior)


def test_real_vote_shares_are_doubted(data_dir):
    frame = pd.read_csv(data_dir / "natural" / "fashion.csv.gz", usecols=["y_true", "y_confidence"])
    assert "trail off" in doubts(frame.y_confidence[frame.y_true == 1])
