"""The noise among classes from labels alone, on Gaussian classes whose true probabilities are known."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit, softmax
from sklearn.metrics import average_precision_score

from corrpipe import CorruptedLabelClassifier
from corrpipe.classes.figures import Measured
from corrpipe.classes.from_labels import estimate_from_labels
from corrpipe.classes.joint import MOST_ROWS, fit_joint
from corrpipe.classes.likelihood import JointLikelihood
from corrpipe.contracts import Features
from corrpipe.learning.sources import in_blocks
from corrpipe.rows import Rows


def evenly(count, wrong=0.2):
    return np.where(np.eye(count), 1 - wrong, wrong / (count - 1))


def to_the_next(count):
    return 0.7 * np.eye(count) + 0.3 * np.roll(np.eye(count), 1, axis=1)


def population(matrix, rows=3000, centres=None, priors=None, seed=0, of_labels=False):
    """Features, labels, true labels, and a good model's probabilities of the true classes, or `of_labels`."""
    generator, count = np.random.default_rng(seed), len(matrix)
    centres = 4 * np.eye(count) if centres is None else np.array(centres, dtype=float)
    priors = np.full(count, 1 / count) if priors is None else np.array(priors)
    truth = generator.choice(count, rows, p=priors)
    x = centres[truth] + generator.normal(size=(rows, centres.shape[1]))
    labels = (generator.random((rows, 1)) < matrix.cumsum(axis=1)[truth]).argmax(axis=1)
    eta = softmax(x @ centres.T - (centres**2).sum(axis=1) / 2 + np.log(priors), axis=1)
    rough = np.log((eta @ matrix if of_labels else eta) + 1e-9) + 0.1 * generator.normal(size=eta.shape)
    return x, labels, truth, softmax(rough, axis=1)


def scored(labels, truth, probabilities, units=None, **facts):
    rows = Rows.of(None, 1.0 * labels, truth=1.0 * truth, **facts)
    return in_blocks(rows, logit(probabilities), 0, units)


def measured(rows, count, estimate=None, among=None):
    names = [f"c{code}" for code in range(count)]
    estimate = estimate or estimate_from_labels(rows, names, 0)
    predictions = estimate.probabilities(rows).argmax(axis=1) if rows.scores.size else None
    return Measured(estimate, rows, predictions, names, 0, among)


def holds(figure):
    return figure.low - 1e-4 <= figure.true <= figure.high + 1e-4


def all_hold(found):
    return all(holds(each.prior) and holds(each.mislabelled) for each in found.classes())


def test_the_gradient_is_that_of_the_loss():
    _, labels, _, probabilities = population(evenly(3), 200)
    generator = np.random.default_rng(0)
    likelihood = JointLikelihood.of(logit(probabilities), labels, generator.random(200))
    point, step, prior = generator.normal(size=22), 1e-6 * generator.normal(size=22), generator.random((3, 3))

    def loss(at):
        return likelihood.loss(at[:13], softmax(at[13:].reshape(3, 3), axis=1), prior)

    assert loss(point + step)[0] - loss(point - step)[0] == pytest.approx(2 * loss(point)[1] @ step, rel=1e-4)


@pytest.mark.parametrize("matrix", [evenly(2), evenly(5), to_the_next(4), np.eye(3), evenly(20)], ids=len)
def test_clear_classes_give_their_noise(matrix):
    count = len(matrix)
    _, *data = population(matrix, 4000, 5 * np.eye(count))
    found = measured(scored(*data), count)
    assert set(found.estimate.sources) == {"estimated"}
    assert all_hold(found)
    assert holds(found.metrics()["err"])
    wrong = found.noise()["mislabelled"]
    assert wrong.value == pytest.approx(wrong.true, abs=0.01)
    assert wrong.high - wrong.low < 0.08


def test_a_rare_class_does_not_swallow_a_common_one_that_leaks_into_it():
    _, labels, truth, probabilities = population(
        to_the_next(4), 1500, priors=[0.7, 0.04, 0.22, 0.04], of_labels=True
    )
    joint = fit_joint(logit(probabilities), labels, np.ones(1500), 0)
    assert np.mean(joint.link(logit(probabilities)).argmax(axis=1) != truth) < 0.05
    assert joint.matrix[0, 1] == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize("apart", [0, 1])
@pytest.mark.parametrize("matrix", [np.eye(4), evenly(4)], ids=["clean", "noisy"])
def test_two_classes_that_overlap_are_uncertain_by_themselves(apart, matrix):
    _, *data = population(matrix, centres=[[4, 0, 0, 0], [4, 0, 0, apart], [0, 4, 0, 0], [0, 0, 4, 0]])
    found = measured(scored(*data), 4)
    assert found.estimate.sources == ("uncertain", "uncertain", "estimated", "estimated")
    assert "'c0', 'c1'" in found.estimate.reasons[0]
    assert all_hold(found)
    assert all(each.prior.value == pytest.approx(0.25, abs=0.08) for each in found.classes())


def test_a_class_that_lies_within_another_is_not_taken_for_its_noise():
    _, *data = population(np.eye(3), centres=[[4, 0], [4, 0], [0, 4]], priors=[0.5, 0.12, 0.38])
    found = measured(scored(*data), 3)
    assert found.estimate.sources == ("uncertain", "uncertain", "estimated")
    assert all_hold(found)


def test_a_class_with_few_rows_is_uncertain_by_itself():
    _, *data = population(evenly(4), priors=[0.4, 0.3, 0.294, 0.006])
    found = measured(scored(*data), 4)
    assert found.estimate.sources == ("estimated",) * 3 + ("uncertain",)
    assert all_hold(found)


def test_without_scores_the_ranges_hold_the_truth():
    _, labels, truth, probabilities = population(to_the_next(5), priors=[0.5, 0.05, 0.15, 0.2, 0.1])
    found = measured(scored(labels, truth, probabilities[:, :0]), 5)
    assert set(found.estimate.sources) == {"uncertain"}
    assert all_hold(found)
    assert all(holds(cell) for row in found.matrix() for cell in row)
    assert found.noise()["mislabelled"].value == 0


@pytest.mark.parametrize(
    "distort", [lambda p: p**8, lambda p: p**0.1, lambda p: p.round(1)], ids=["over", "under", "zeros"]
)
def test_probabilities_need_no_calibration(distort):
    _, labels, truth, probabilities = population(evenly(5), of_labels=True)
    probabilities = distort(probabilities)
    margins = logit(probabilities / probabilities.sum(axis=1, keepdims=True))
    right = fit_joint(margins, labels, np.ones(3000), 0).posterior(margins, labels)[np.arange(3000), labels]
    assert average_precision_score(labels != truth, -right) > 0.97
    assert 1 - right.mean() == pytest.approx(np.mean(labels != truth), abs=0.03)


def test_a_large_table_is_thinned_without_bias_and_keeps_its_rare_class():
    rows, matrix = 10 * MOST_ROWS, np.array([[0.9, 0.1, 0], [0.2, 0.8, 0], [0.3, 0, 0.7]])
    _, labels, _, probabilities = population(matrix, rows, 5 * np.eye(3), [0.9, 0.095, 0.005])
    assert fit_joint(logit(probabilities), labels, np.ones(rows), 0).matrix == pytest.approx(matrix, abs=0.06)


def test_weights_and_a_hold_out_choose_the_rows_that_count():
    _, labels, truth, probabilities = population(evenly(3))
    counted = np.arange(3000) < 1500
    labels = np.where(counted, labels, (truth + 1) % 3)
    rows = scored(labels, truth, probabilities)
    for each in replace(rows, measured=counted), replace(rows, weights=1.0 * counted):
        assert measured(each, 3).noise()["mislabelled"].value == pytest.approx(0.2, abs=0.03)


def test_copies_in_one_group_count_as_one_row():
    _, *data = population(evenly(3), 45)
    units = np.repeat(np.arange(45), 60)
    found = measured(scored(*(each[units] for each in data), units=units), 3)
    assert set(found.estimate.sources) == {"uncertain"}


def test_the_noise_carries_over_to_other_rows_and_to_a_subgroup():
    estimate = measured(scored(*population(to_the_next(3))[1:]), 3).estimate
    x, *data = population(to_the_next(3), 2000, priors=[0.7, 0.2, 0.1], seed=1)
    for among in None, x[:, 1] > 0:
        found = measured(scored(*data), 3, estimate, among)
        assert all(holds(each.prior) and each.prior.high - each.prior.low < 0.2 for each in found.classes())
        assert holds(found.metrics()["err"])


def faulty(fault):
    x, labels, truth, _ = population(evenly(4), 2000)
    frame, luck = pd.DataFrame(x).add_prefix("x"), np.random.default_rng(1).random(2000)
    if fault == "label_leak":
        frame["queue"] = pd.Categorical(np.where(luck < 0.9, labels, truth).astype(str))
    elif fault == "feature_dependent_noise":
        frame["queue"] = pd.Categorical(np.where(luck < 0.5, "careful", "hasty"))
        labels = np.where(luck < 0.5, truth, population(evenly(4, 0.35), 2000)[1])
    elif fault == "near_copies":
        copies = np.repeat(np.arange(400), 5)
        frame, labels = frame.iloc[copies] + 0.02 * population(evenly(4), 2000, seed=1)[0] / 4, labels[copies]
    return CorruptedLabelClassifier(backend="logistic").fit(frame, labels).result_


@pytest.mark.filterwarnings("ignore::corrpipe.CorrpipeWarning")
@pytest.mark.parametrize("fault", ["label_leak", "feature_dependent_noise", "near_copies", None])
def test_a_fault_in_the_columns_makes_every_class_uncertain(fault):
    result = faulty(fault)
    assert [each.code for each in result.warnings] == [fault] * bool(fault)
    assert {each.prior.source for each in result.classes} == {"uncertain" if fault else "estimated"}
    assert fault in (None, "near_copies") or "'queue'" in result.reasons[0]


def test_tight_classes_are_not_taken_for_near_copies():
    x, *data = population(np.eye(12), 900, np.random.default_rng(0).normal(0, 12, (12, 6)))
    rows = replace(scored(*data), features=Features(x.astype(np.float32), (0,) * 6))
    assert not estimate_from_labels(rows, list("abcdefghijkl"), 0, list("uvwxyz")).notices
