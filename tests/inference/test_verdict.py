"""Each way in which the method breaks must reach the user. Small seeded versions of the benchmarks."""

import numpy as np
import pytest
from scipy.special import expit

from corrpipe import CorruptedLabelClassifier


def covers(figure, value=None):
    return figure.low <= (figure.true if value is None else value) <= figure.high


def codes(result):
    return [notice.code for notice in result.warnings]


def test_separable_classes_are_estimated_with_intervals_that_cover(problem):
    results = [problem(1500, 4.5, seed=seed).fit().result_ for seed in range(20)]
    assert sum(result.verdict == "estimated" for result in results) >= 17
    assert sum(covers(r.noise["rho_pos"], 0.2) + covers(r.noise["rho_neg"], 0.1) for r in results) >= 36
    assert sum(covers(r.metrics[name]) for r in results for name in ("auc", "err", "f1")) >= 54
    assert np.mean([r.noise["rho_pos"].high - r.noise["rho_pos"].low for r in results]) < 0.12


@pytest.mark.parametrize("distance", [0, 1, 2])
def test_overlap_is_uncertain_from_no_noise_up_and_does_no_harm(problem, distance):
    for seed in range(4):
        data, unseen = problem(1500, distance, 0, 0, seed=seed), problem(4000, distance, seed=99)
        model = data.fit()
        result = model.result_
        assert result.verdict == "uncertain"
        assert result.noise["rho_pos"].low == result.noise["rho_neg"].low == 0
        assert covers(result.metrics["auc"])
        assert "`review(300)`" in result.next_step
        best = np.mean((distance * unseen.X[:, 0] > np.log(0.6 / 0.4)) != unseen.truth)
        assert np.mean(model.predict(unseen.X) != unseen.truth) < best + 0.025


def test_the_uncertain_bound_holds_real_noise(problem):
    result = problem(3000, 1.5, 0.3, 0.1).fit().result_
    assert result.verdict == "uncertain"
    assert covers(result.noise["rho_pos"], 0.3) and covers(result.metrics["err"])
    assert result.noise["rho_pos"].high < 0.5


def test_each_side_is_judged_on_its_own(problem):
    data = problem(3000, 3, 0, 0, prior=0.03)
    data.X[data.truth == 1, 0] -= 0.7
    result = data.fit().result_
    assert (result.noise["rho_pos"].source, result.noise["rho_neg"].source) == ("uncertain", "estimated")
    assert result.verdict == "uncertain"


def test_given_rates_come_back_as_given(problem):
    result = problem(distance=2).fit({"name": "ccn", "rho_pos": 0.2, "rho_neg": 0.1}).result_
    figure = result.noise["rho_pos"]
    assert (result.verdict, figure.low, figure.value, figure.high) == ("given", 0.2, 0.2, 0.2)
    assert all(covers(result.metrics[name]) for name in ("auc", "err", "f1"))


@pytest.mark.parametrize(
    "noise",
    [
        {"name": "ccn", "rho_pos": 0.4, "rho_neg": 0.1},
        {"name": "ccn", "rho_pos": 0.9},
        {"name": "ccn", "rho_neg": 0.3},
        {"name": "pu_censoring", "prior": 0.8},
        {"name": "pu_censoring", "prior": 0.1},
        {"name": "pu_case_control", "prior": 0.6},
        {"name": "ccn", "rho_pos": {"low": 0.4, "high": 0.5}},
    ],
    ids=str,
)
def test_what_the_data_contradict_is_uncertain(problem, noise):
    result = problem(rho_neg=0.1 * (noise["name"] == "ccn")).fit(noise).result_
    assert result.verdict == "uncertain"
    assert "contradict" in result.reasons[0]
    assert covers(result.noise["beta"])


def test_noise_beyond_what_was_given_draws_a_warning(problem):
    assert "more_noise_than_given" in codes(
        problem().fit({"name": "ccn", "rho_pos": 0, "rho_neg": 0.1}).result_
    )
    assert codes(problem().fit({"name": "ccn", "rho_pos": 0.2, "rho_neg": 0.1}).result_) == []


def test_a_pu_model_on_wrong_positives_draws_a_warning(problem):
    assert "more_noise_than_given" in codes(problem(rho_neg=0.15).fit("pu_censoring").result_)


def test_a_range_is_the_interval_and_widens_the_metrics(problem):
    data = problem(distance=2)
    point = data.fit({"name": "ccn", "rho_pos": 0.2, "rho_neg": 0.1}).result_
    ranged = data.fit({"name": "ccn", "rho_pos": {"low": 0.1, "high": 0.3}, "rho_neg": 0.1}).result_
    assert (ranged.verdict, ranged.noise["rho_pos"].low, ranged.noise["rho_pos"].high) == ("given", 0.1, 0.3)
    assert ranged.metrics["auc"].low < point.metrics["auc"].low - 0.01
    assert np.diff(ranged.sensitivity["rho_pos"]["auc"]).min() > 0


def test_noise_that_depends_on_a_column_is_named(problem):
    data = problem(4000, rho_pos=lambda X: np.where(X[:, 2] > 0, 0.45, 0.05))
    result = data.fit(backend="lightgbm").result_
    [warning] = result.warnings
    assert (warning.code, result.verdict) == ("feature_dependent_noise", "uncertain")
    assert "2" in warning.message and "1" not in warning.message


def test_the_gain_from_correcting_is_found_only_where_there_is_one(problem):
    assert problem(3000, 4, 0.55, 0).fit("pu_censoring").result_.correction.low > 0.1
    gain = problem(3000, 4, 0.1, 0.1, 0.5).fit().result_.correction
    assert gain.low <= 0 <= gain.high


def test_censoring_and_case_control_read_the_same_labels_differently(problem):
    data = problem(rho_pos=0.5, rho_neg=0)
    censoring, control = (data.fit(noise).result_.noise for noise in ("pu_censoring", "pu_case_control"))
    assert covers(censoring["prior"], 0.4) and covers(control["prior"], 0.25)


@pytest.mark.parametrize(("distance", "verdict"), [(1.0, "given"), (4.0, "uncertain")])
def test_pconf_is_uncertain_when_it_cannot_see_the_negatives(distance, verdict):
    X = np.random.default_rng(0).normal(distance / 2, 1, (2000, 1))
    result = CorruptedLabelClassifier("pconf", backend="logistic").fit(X, expit(distance * X[:, 0])).result_
    assert result.verdict == verdict
    assert covers(result.noise["prior"], 0.5)


def test_more_rows_do_not_make_a_plateau_harder_to_see(problem):
    """Trees' margins flatten at the ends, which a sigmoid would mistake for a slope that goes on."""
    result = problem(220_000, 4).fit(backend="lightgbm").result_
    assert result.verdict == "estimated"
    for figure in (result.noise["rho_pos"], result.noise["rho_neg"]):
        assert figure.value == pytest.approx(figure.true, abs=0.008)
