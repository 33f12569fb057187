"""Suspects and figures from anyone's probabilities."""

import warnings

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from corrpipe import CorrpipeWarning, InputError, evaluate, suspects
from tests.problems import make_classes, make_problem

DATA, TWO = make_classes(1500), make_problem(3000)
NAMES = np.array(["ant", "bee", "cat"])
LABELS, OF_POSITIVE = NAMES[DATA.labels], 0.1 + 0.7 * expit(5 * TWO.X[:, 0] + np.log(0.4 / 0.6))


def test_suspects_are_the_wrong_labels_with_their_true_class():
    with warnings.catch_warnings(action="error"):
        found = suspects(LABELS, DATA.probabilities)
    assert list(found) == ["row", "label", "likeliest", "suspicion"]
    assert found["suspicion"].is_monotonic_decreasing
    truth = NAMES[DATA.truth[found["row"]]]
    assert average_precision_score(found["label"] != truth, found["suspicion"]) > 0.98
    assert np.mean(found["likeliest"] == truth) > 0.98


@pytest.mark.parametrize("pattern", ["{}", "P({})", "prob_{}"])
def test_columns_that_name_their_class_may_come_in_any_order(pattern):
    named = pd.DataFrame(DATA.probabilities, columns=map(pattern.format, NAMES)).iloc[:, ::-1]
    pd.testing.assert_frame_equal(suspects(LABELS, named), suspects(LABELS, DATA.probabilities))


def test_two_classes_take_one_column_or_both():
    labels = np.where(TWO.labels, "spam", "ham")
    both = suspects(labels, np.column_stack([1 - OF_POSITIVE, OF_POSITIVE]))
    assert average_precision_score((TWO.labels != TWO.truth)[both["row"]], both["suspicion"]) > 0.97
    for one in (OF_POSITIVE, pd.DataFrame({"ham": 1 - OF_POSITIVE})):
        assert set(suspects(labels, one)["row"][:300]) == set(both["row"][:300])


def test_the_words_for_yes_are_one_class():
    spelt = np.where(TWO.labels, np.resize(["yes", "yes", "Y"], len(TWO.labels)), "no")
    plain = np.where(TWO.labels, "yes", "no")
    pd.testing.assert_frame_equal(suspects(spelt, OF_POSITIVE), suspects(plain, OF_POSITIVE))


def test_blank_rows_are_left_out_aloud():
    labels, probabilities = LABELS.astype(object), DATA.probabilities.copy()
    labels[2], probabilities[5] = None, np.nan
    with pytest.warns(CorrpipeWarning, match="Left out 2 rows"):
        assert set(range(1500)) - set(suspects(labels, probabilities)["row"]) == {2, 5}


@pytest.mark.parametrize(
    ("probabilities", "message"),
    [
        (DATA.probabilities.T, "has 3 rows"),
        (DATA.probabilities[:, :2], "3 classes .* 2 columns"),
        (np.log(DATA.probabilities), "apply softmax"),
        (DATA.probabilities / 2, "must sum to 1"),
        (DATA.probabilities[:, ::-1], "order of the classes"),
        (pd.DataFrame(DATA.probabilities, columns=["ant", "bee", "dog"]), "none names 'cat'"),
    ],
)
def test_wrong_probabilities_are_refused_with_the_cause(probabilities, message):
    with pytest.raises(InputError, match=message):
        suspects(LABELS, probabilities)


def test_out_of_fold_scores_show_the_noise_of_two_classes():
    assert evaluate(TWO.labels, OF_POSITIVE).verdict == "uncertain"
    for scores in (OF_POSITIVE, np.column_stack([1 - OF_POSITIVE, OF_POSITIVE])):
        result = evaluate(TWO.labels, scores, out_of_fold=True)
        assert (result.verdict, result.comparison) == ("estimated", None)
        assert (result.noise["rho_pos"].value, result.noise["rho_neg"].value) == pytest.approx(
            (0.2, 0.1), abs=0.03
        )


def test_other_scores_of_classes_are_judged_only_by_checks():
    logits, error = 4 * DATA.X, np.mean(DATA.X.argmax(axis=1) != DATA.truth)
    checks = np.where(np.arange(1500) < 300, NAMES[DATA.truth], None)
    for verified, verdict in ((None, "uncertain"), (checks, "verified")):
        result = evaluate(LABELS, logits, verified=verified, verified_at_random=True)
        assert result.verdict == verdict
        assert result.metrics["err"].low <= error <= result.metrics["err"].high


@pytest.mark.parametrize(("labellers", "verdict"), [(5, "estimated"), (2, "uncertain")])
def test_votes_judge_any_scores_if_their_independence_can_be_tested(labellers, verdict):
    luck, shape = np.random.default_rng(0), (1500, labellers)
    votes = NAMES[np.where(luck.random(shape) < 0.3, luck.integers(3, size=shape), DATA.truth[:, None])]
    logits = DATA.X + np.array([2, 0, 0])  # Judged as it is, with its lean to the first class.
    result = evaluate(pd.DataFrame(votes), logits, "labellers")
    assert result.verdict == verdict
    assert (
        result.metrics["err"].low
        <= np.mean(logits.argmax(axis=1) != DATA.truth)
        <= result.metrics["err"].high
    )


@pytest.mark.parametrize("data", [DATA, TWO], ids=["classes", "two"])
def test_in_sample_probabilities_draw_a_warning_and_estimate_nothing(data):
    forest = RandomForestClassifier(random_state=0).fit(data.X[:800], labels := data.labels[:800])
    result = evaluate(labels, probabilities := forest.predict_proba(data.X[:800]), out_of_fold=True)
    assert result.verdict == "uncertain"
    assert "in_sample" in [notice.code for notice in result.warnings]
    with pytest.warns(CorrpipeWarning, match="in-sample"):
        suspects(labels, probabilities)


def test_neighbours_that_count_the_row_itself_are_noticed():
    model = KNeighborsClassifier().fit(DATA.X, LABELS)
    with pytest.warns(CorrpipeWarning, match="its own 5 nearest"):
        suspects(LABELS, model.predict_proba(DATA.X))
    with warnings.catch_warnings(action="error"):
        suspects(LABELS, cross_val_predict(model, DATA.X, LABELS, method="predict_proba"))


def test_a_model_that_learned_some_wrong_labels_or_gives_only_its_choice_estimates_nothing():
    data = make_classes(1500, distance=4)
    boosted = HistGradientBoostingClassifier(max_iter=30).fit(data.X, data.labels).predict_proba(data.X)
    for probabilities in (boosted, np.eye(3)[data.X[:, :3].argmax(axis=1)]):
        result = evaluate(data.labels, probabilities, out_of_fold=True, truth=data.truth)
        wrong = result.noise["mislabelled"]
        assert result.verdict == "uncertain" and wrong.low <= wrong.true <= wrong.high


def test_honest_probabilities_of_clean_labels_are_not_accused():
    clean = make_classes(1500, distance=3.5, rate=0)
    assert not evaluate(clean.labels, clean.probabilities, out_of_fold=True).warnings


@pytest.mark.parametrize(("distance", "verdict"), [(1.5, "uncertain"), (5, "estimated")])
def test_calibrated_probabilities_show_the_noise_only_where_classes_are_apart(distance, verdict):
    data = make_problem(2000, distance)
    exact = 0.1 + 0.7 * expit(distance * data.X[:, 0] + np.log(0.4 / 0.6))
    assert evaluate(data.labels, exact, out_of_fold=True).verdict == verdict
