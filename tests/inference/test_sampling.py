"""Sheets that must not earn `verified`, and small ones that must deserve it."""

import numpy as np
import pytest

from benchmarks.harness import covers
from corrpipe import evaluate


@pytest.fixture(scope="module")
def answered(problem):
    data = problem(3000, distance=2.5, prior=0.3)
    sheet = data.fit().review(300)

    def result(answer):
        filled = sheet.assign(verified=answer(data.truth[sheet.row].astype(float)))
        return data.fit(fit={"verified": filled}).result_

    return result


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        (lambda truth: np.where(truth == 1, 1, np.nan), "rows_skipped"),
        (lambda truth: np.where(truth == 0, 0, np.nan), "rows_skipped"),
        (lambda truth: 1 - truth, "answers_inverted"),
        (lambda truth: 0 * truth, "not_a_random_sample"),
    ],
)
def test_a_sheet_that_is_no_sample_of_true_labels_verifies_nothing(answered, answer, code):
    result = answered(answer)
    assert result.verdict != "verified"
    assert code in {notice.code for notice in result.warnings}


def test_a_few_skipped_rows_widen_the_intervals_by_what_they_could_hide(answered):
    result = answered(lambda truth: np.where((truth == 1) & (np.arange(300) % 3 == 0), np.nan, truth))
    assert result.verdict == "verified"
    assert covers(result.noise["prior"])


def test_rows_declared_random_that_are_all_positives_verify_nothing(problem):
    data = problem(3000, distance=2.5, prior=0.3)
    answers = np.where((data.truth == 1) & (np.arange(3000) % 10 == 0), 1, np.nan)
    assert data.fit(fit={"verified": answers, "verified_at_random": True}).result_.verdict != "verified"


def test_thirty_checks_of_a_rare_class_hold_their_intervals(problem):
    held = []
    for seed in range(15):
        data = problem(2000, distance=2, rho_pos=0.5, rho_neg=0.002, prior=0.02, seed=seed)
        checks = {"verified": np.where(np.arange(2000) < 30, data.truth, np.nan), "verified_at_random": True}
        result = evaluate(data.labels, data.X[:, 0], truth=data.truth, **checks)
        held.append([*map(covers, (result.noise["rho_pos"], *result.metrics.values()))])
    assert np.mean(held, axis=0).min() > 0.85


def test_answers_to_whether_the_label_is_wrong_verify_nothing(problem):
    data = problem(3000, distance=2.5, prior=0.3)
    answers = np.where(np.arange(3000) < 300, data.truth != data.labels, np.nan)
    result = data.fit(fit={"verified": answers, "verified_at_random": True}).result_
    assert (result.verdict, result.warnings[-1].code) == ("uncertain", "answers_inverted")
