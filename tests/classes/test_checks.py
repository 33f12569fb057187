"""Laws of the figures that checks verify, with more than two classes."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import logit, softmax
from sklearn import metrics

from corrpipe.classes.adjustment import Adjustment
from corrpipe.classes.cleaning import best_labels
from corrpipe.classes.decision import decide, gains_for
from corrpipe.classes.from_labels import estimate_from_labels
from corrpipe.classes.from_votes import estimate_from_votes
from corrpipe.classes.pools import pools_of
from corrpipe.learning.sources import in_blocks
from corrpipe.rows import Rows
from corrpipe.screens.findings import NEAR_COPIES
from corrpipe.tables.labels.class_votes import ClassVotes
from tests.classes.checked import MATRIX, NAMES, assessed, checked, covers, drawn, figures, population, sample

ROWS = population()
SAMPLE = sample(ROWS, 300)


@pytest.fixture(scope="module")
def unchecked():
    return estimate_from_labels(ROWS, NAMES, 0)


@pytest.fixture(scope="module")
def verified(unchecked):
    return assessed(checked(ROWS, SAMPLE), unchecked=unchecked)


def codes(result):
    return {each.code for each in result.warnings}


def test_with_every_row_checked_each_figure_is_the_truth():
    rows = population(400, weights=np.random.default_rng(1).uniform(0.2, 2, 400))
    result = assessed(checked(rows, np.ones(400, bool))).result
    assert {each.source for each in figures(result)} == {"verified"}
    assert [each.value for each in figures(result)] == pytest.approx([each.true for each in figures(result)])
    table = metrics.confusion_matrix(rows.truth, rows.labels, sample_weight=rows.weights, normalize="true")
    assert np.array([[each.value for each in row] for row in result.noise_matrix]) == pytest.approx(table)


def test_the_true_metrics_are_scikit_learns(unchecked):
    found = assessed(ROWS, measure="f1", unchecked=unchecked)
    predictions = decide(unchecked.probabilities(ROWS), found.gains)
    true = {name: each.true for name, each in found.result.metrics.items() if each}
    assert true == pytest.approx(
        {
            "ber": 1 - metrics.balanced_accuracy_score(ROWS.truth, predictions),
            "err": 1 - metrics.accuracy_score(ROWS.truth, predictions),
            "f1": metrics.f1_score(ROWS.truth, predictions, average="macro"),
        }
    )


def test_permuting_the_classes_permutes_the_figures(verified):
    order = np.array([2, 0, 3, 1])
    labels, truth = (1.0 * order.argsort()[each.astype(int)] for each in (ROWS.labels, ROWS.truth))
    rows = replace(ROWS, labels=labels, truth=truth, scores=ROWS.scores[:, order])
    one, two = (
        np.array([[each.value for each in row] for row in found.result.noise_matrix])
        for found in (verified, assessed(checked(rows, SAMPLE)))
    )
    assert two == pytest.approx(one[order][:, order], abs=0.003)


def test_shares_sum_to_one_and_an_unseen_cell_has_an_interval(verified):
    result = verified.result
    assert sum(each.prior.value for each in result.classes) == pytest.approx(1)
    assert [sum(each.value for each in row) for row in result.noise_matrix] == pytest.approx([1] * 4)
    assert all(
        0.01 < result.noise_matrix[true][given].high < 0.08 for true, given in np.argwhere(MATRIX == 0)
    )
    assert np.mean([covers(each) for each in figures(result)]) > 0.85
    assert (result.verdict, result.checked.sampled, codes(result)) == ("verified", 300, set())


def test_pseudo_counts_do_not_swamp_a_sample_of_many_classes():
    rows, names = population(3000, matrix=np.eye(30)), [str(each) for each in range(30)]
    rows = replace(checked(rows, sample(rows, 300)), scores=np.empty((3000, 0)), features=None)
    result = assessed(rows, names).result
    assert result.noise["mislabelled"].value == pytest.approx(0, abs=1e-9)
    assert 0.003 < result.noise["mislabelled"].high < 0.015
    assert not any(result.metrics.values())


def test_design_weights_undo_an_uneven_draw(unchecked):
    inclusion = np.where(ROWS.scores.argmax(axis=1) == ROWS.labels, 0.1, 0.5)
    rows = checked(ROWS, np.random.default_rng(0).random(len(ROWS)) < inclusion, inclusion)
    figure = assessed(rows, unchecked=unchecked).result.noise["mislabelled"]
    assert figure.source == "verified" and abs(figure.value - figure.true) < 0.03


def test_a_class_with_a_handful_of_checks_is_not_verified():
    rows = population(bias=np.array([0, 0, 0, -18]), matrix=np.eye(4))
    result = assessed(checked(rows, sample(rows, 200))).result
    assert [each.prior.source == "verified" for each in result.classes] == [True, True, True, False]
    assert result.metrics["err"].source == "verified" != result.metrics["f1"].source
    assert "'d'" in result.reasons[-1]


@pytest.mark.parametrize("field", ["skipped", "unsampled"])
def test_rows_that_the_sample_says_nothing_of_may_all_be_wrong(field, unchecked, verified):
    values = {"skipped": 0.1 * SAMPLE, "unsampled": ~SAMPLE & (np.arange(len(ROWS)) < 235)}
    result = assessed(checked(ROWS, SAMPLE, **{field: values[field]}), unchecked=unchecked).result
    wide, plain = (each.noise["mislabelled"] for each in (result, verified.result))
    assert wide.high > plain.high + 0.05 and wide.low < plain.low - 0.01


def test_checks_of_suspects_only_correct_their_own_labels(unchecked):
    before, picked = assessed(ROWS, unchecked=unchecked), ROWS.scores.argmax(axis=1) != ROWS.labels
    for random in (False, True):
        after = assessed(checked(ROWS, picked, random=random), unchecked=unchecked)
        assert figures(after.result) == figures(before.result)
        assert codes(after.result) == {"not_a_random_sample"}
        assert (after.posterior.argmax(axis=1) == ROWS.truth)[picked].all()


def test_answers_that_were_copied_over_the_labels_verify_nothing(unchecked):
    rows = replace(checked(ROWS, SAMPLE), labels=np.where(SAMPLE, ROWS.truth, ROWS.labels))
    result = assessed(rows, unchecked=unchecked).result
    assert result.verdict != "verified" and codes(result) == {"answers_written_back"}


@pytest.mark.parametrize("truth", [(ROWS.truth + 1) % 4, np.roll(ROWS.truth, 1)], ids=["class", "row"])
def test_answers_that_are_shifted_by_a_class_or_a_row_verify_nothing(truth, unchecked):
    rows = replace(checked(replace(ROWS, truth=truth), SAMPLE), truth=ROWS.truth)
    result = assessed(rows, unchecked=unchecked).result
    assert (result.verdict, codes(result)) == ("uncertain", {"answers_inverted"})
    assert covers(result.noise["mislabelled"])


def test_checks_keep_the_warnings_of_the_screens(unchecked):
    result = assessed(checked(ROWS, SAMPLE), unchecked=replace(unchecked, notices=(NEAR_COPIES,))).result
    assert (result.verdict, codes(result)) == ("verified", {"near_copies"})


def test_a_class_with_no_mistake_in_few_rows_is_not_certain_to_have_none():
    truth = np.arange(180) % 3
    rows = in_blocks(Rows.of(None, 1.0 * truth), 8 * np.eye(3)[truth] - 4, 0, None)
    for each in assessed(rows, NAMES[:3]).result.classes:
        assert 0.9 < each.precision.low < 0.975


def test_counts_of_wrong_labels_can_refute_the_estimate(unchecked):
    rows = replace(ROWS, truth=(ROWS.truth + 2) % 4)
    result = assessed(checked(rows, sample(rows, 900), random=False), unchecked=unchecked).result
    assert result.verdict == "uncertain" and result.checked.contradicts_noise_model


def test_checks_teach_the_saved_model_what_the_labels_hide(unchecked, verified, tmp_path):
    def hidden(rows):
        return replace(rows, truth=np.where(rows.features.values[:, 0] < -0.6, 0.0, rows.truth))

    found, new = assessed(checked(hidden(ROWS), SAMPLE), unchecked=unchecked), hidden(population(seed=1))
    found.adjustment.save(tmp_path / "adjustment.npz")
    before = unchecked.probabilities(new)
    after = Adjustment.load(tmp_path / "adjustment.npz")(before, new.scores, new.features)
    errors = [np.mean(each.argmax(axis=1) != new.truth) for each in (before, after)]
    assert errors[1] < errors[0] - 0.05 and after.sum(axis=1) == pytest.approx(1)
    assert covers(found.result.metrics["err"]) and found.result.checked.contradicts_noise_model
    assert verified.adjustment is None


@pytest.mark.parametrize(("measure", "score"), [("ber", metrics.recall_score), ("f1", metrics.f1_score)])
def test_each_rule_beats_the_likeliest_class_in_its_own_measure(measure, score):
    luck = np.random.default_rng(0)
    probabilities = luck.dirichlet([6, 1, 0.4], 20_000)
    truth, gains = drawn(probabilities, luck), gains_for(measure, probabilities, np.ones(20_000))
    own, plain = (score(truth, decide(probabilities, each), average="macro") for each in (gains, np.eye(3)))
    assert own > plain + 0.05


@pytest.mark.parametrize("size", [0, 400])
def test_only_a_subgroup_with_other_noise_is_marked(size):
    site, luck = np.array(["x", "y", "y", "y"])[np.arange(len(ROWS)) % 4], np.random.default_rng(0)
    rows = replace(ROWS, subgroups=pd.DataFrame({"site": site, "coin": luck.choice(["p", "q"], len(ROWS))}))
    rows = replace(rows, labels=np.where(site == "x", luck.integers(4, size=len(ROWS)), rows.labels))
    x, _, *coins = assessed(checked(rows, sample(rows, size)) if size else rows).result.subgroups
    assert covers(x.noise["mislabelled"]) or not size
    assert (x.verdict, "mislabelled" in x.differs) == (("verified", True) if size else ("uncertain", False))
    assert not any(each.differs for each in coins)


def test_test_rows_rest_on_the_best_evidence_that_they_have(unchecked):
    test, rows = population(800, seed=5), checked(ROWS, SAMPLE)
    blank = replace(test, labels=np.full(800, np.nan))
    for own, verdict in [
        (test, "estimated"),
        (checked(test, sample(test, 150)), "verified"),
        (blank, "verified"),
        (checked(blank, sample(test, 150)), "verified"),
        (replace(blank, truth=np.where(sample(test, 400), test.truth, np.nan)), "uncertain"),
        (replace(test, labels=test.truth), "uncertain"),
    ]:
        found = assessed(rows, unchecked=unchecked, test=own).result.test
        error = found.metrics["err"]
        assert (found.verdict, error.source, error.among) == (verdict, verdict, "test rows")
        assert covers(error)


def test_test_rows_may_have_other_shares_of_the_classes():
    def overlapping(shares, seed):
        luck = np.random.default_rng(seed)
        truth = luck.choice(4, 2000, p=shares)
        eta = softmax(1.5 * (luck.normal(size=(2000, 4)) + 1.5 * np.eye(4)[truth]), axis=1)
        rows = Rows.of(None, drawn(MATRIX[truth], luck), truth=1.0 * truth)
        return in_blocks(rows, logit(eta @ MATRIX), seed, None)

    rows, test = checked(overlapping([0.25] * 4, 0), SAMPLE), overlapping([0.7, 0.1, 0.1, 0.1], 1)
    found = assessed(rows, test=test).result.test
    assert found.verdict == "estimated"
    assert all(covers(each.prior) and covers(each.precision) for each in found.classes)


def test_priors_take_in_the_unlabelled_rows_once_those_are_sampled(unchecked):
    others = Rows.of(None, np.full(2000, np.nan), truth=np.zeros(2000))
    labelled, whole = (
        assessed(checked(ROWS, SAMPLE), unchecked=unchecked, unlabelled=own).result.classes[0].prior
        for own in (others, checked(others, sample(others, 60)))
    )
    assert (labelled.among, whole.among) == ("labelled rows", "all rows")
    assert (whole.value, whole.true) == pytest.approx([(1 + labelled.value) / 2, (1 + labelled.true) / 2])


def test_checks_verify_the_labellers_that_voted_on_enough_of_them():
    luck, truth = np.random.default_rng(0), ROWS.truth.astype(int)
    cast = np.column_stack([1 + drawn(MATRIX[truth], luck) for _ in range(4)])
    cast[100:, 3] = 0
    votes = ClassVotes(sparse.csr_matrix(cast), tuple("pqrs"), count=4)
    rows = checked(replace(ROWS, votes=votes, labels=votes.majority()), SAMPLE)
    *many, few = assessed(rows, unchecked=estimate_from_votes(rows, 4, 0)).result.noise_by
    assert {each.kappa.source for each in many} == {"verified"} and few.accuracy.source != "verified"
    assert all(covers(each.accuracy) for each in many)
    assert many[0].kappa.true == pytest.approx(metrics.cohen_kappa_score(truth, cast[:, 0] - 1))


def test_cleaning_needs_a_ground_and_a_pool_leaves_checked_rows_out(unchecked, verified):
    best, _ = best_labels(verified)["labelled"]
    assert np.mean(best != ROWS.truth) < 0.5 * np.mean(ROWS.labels != ROWS.truth)
    unsure = assessed(ROWS, unchecked=replace(unchecked, sources=("uncertain",) * 4))
    assert (best_labels(unsure)["labelled"][0] == ROWS.labels).all()
    assert sorted(pools_of(verified)["labelled"].positions) == list(np.flatnonzero(~SAMPLE))
