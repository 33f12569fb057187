"""Votes among more than two classes: how they are read, and what a known crowd must give."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

from benchmarks.crowds import Design
from corrpipe import CorrpipeWarning, CorruptedLabelClassifier, evaluate
from corrpipe.classes.assessing import assess
from corrpipe.classes.from_votes import estimate_from_votes, targets
from corrpipe.classes.votes.qualities import agreement
from corrpipe.learning.sources import in_blocks
from corrpipe.rows import Rows
from corrpipe.tables.labels.class_votes import read_class_votes
from corrpipe.tables.labels.votes import Cast
from tests.classes.checked import covers, figures

NAN = np.nan


def read(table, count):
    cast = Cast.of_columns(pd.DataFrame(table))
    return read_class_votes(cast, cast.cells.to_numpy(float), len(table), count)[0]


def scored(table, truth, margins=None):
    votes = read(table, truth.max() + 1)
    rows = Rows.of(None, votes.majority(), votes=votes, truth=1.0 * truth)
    return in_blocks(rows, np.empty((len(truth), 0)) if margins is None else margins, 0, None)


def crowd(seed=0, **design):
    features, table, truth = Design(**{"rows": 1200, "classes": 4, "labellers": 10} | design).draw(seed)
    return scored(table, truth, features)


def assessed(rows):
    count = rows.votes.count
    return assess(rows, [*map(str, range(count))], estimate_from_votes(rows, count, 0), "err", "labellers", 0)


def error(posterior, rows):
    return np.mean(posterior.argmax(axis=1) != rows.truth)


def majority_error(rows):
    return np.mean(rows.labels != rows.truth)


def held(result):
    return np.mean([covers(each) for each in figures(result)])


def test_a_labellers_most_frequent_answer_counts_and_a_tie_is_no_vote():
    who, said = pd.Series([*"aaabaabb"], name="who"), pd.Series([0, 0, 1, 0, 0, 1, 2, NAN])
    cast = Cast.of_lines(np.array([0, 0, 0, 0, 1, 1, 1, 2]), who, said)
    votes, notices = read_class_votes(cast, said.to_numpy(), 3, 3)
    assert votes.matrix.toarray().tolist() == [[1, 1], [0, 3], [0, 0]]
    np.testing.assert_array_equal(votes.majority(), [0, 2, NAN])
    assert [each.code for each in notices] == ["conflicting_votes"]


def test_ties_fall_evenly_among_the_leaders_and_alike_in_every_run():
    table = np.random.default_rng(0).permuted(np.tile([0.0, 0, 1, 1, 3, 3, 2], (900, 1)), axis=1)
    votes = read(table, 4)
    assert votes.tied().all()
    assert np.bincount(votes.majority().astype(int)) == pytest.approx([300, 300, 0, 300], abs=45)
    np.testing.assert_array_equal(votes.majority(), read(table[:, ::-1], 4).majority())


def test_exact_copies_change_neither_the_plurality_nor_the_posterior():
    _, table, truth = Design(rows=400, classes=3, labellers=4, votes=4).draw(0)
    plain, copied = (assessed(scored(each, truth)) for each in (table, table[:, [0, 1, 2, 3, 0, 0, 0]]))
    np.testing.assert_array_equal(plain.rows.labels, copied.rows.labels)
    np.testing.assert_allclose(plain.posterior, copied.posterior)
    assert "copied_labellers" in [each.code for each in copied.result.warnings]
    assert len(copied.result.noise_by) == 7


def test_agreement_is_krippendorffs_alpha_in_his_own_example():
    table = [
        [1, 2, 3, 3, 2, 1, 4, 1, 2, NAN, NAN, NAN],
        [1, 2, 3, 3, 2, 2, 4, 1, 2, 5, NAN, 3],
        [NAN, 3, 3, 3, 2, 3, 4, 2, 2, 5, 1, NAN],
        [1, 2, 3, 3, 2, 4, 4, 1, 2, 5, 1, NAN],
    ]
    assert agreement(read(np.transpose(table) - 1, 5)) == pytest.approx(0.743, abs=1e-3)


@pytest.mark.parametrize(
    "design", [{}, {"votes": 3, "apart": 2.0}, {"ordinal": True, "accuracy": (0.65, 0.9)}]
)
def test_independent_labellers_are_estimated_with_narrow_intervals_that_hold(design):
    rows = crowd(**design)
    found = assessed(rows)
    wrong = found.result.noise["mislabelled"]
    assert found.result.verdict == "estimated"
    assert held(found.result) >= 0.9
    assert covers(wrong)
    assert wrong.high - wrong.low < 0.08
    assert error(found.posterior, rows) < majority_error(rows)
    assert error(targets(rows, 4), rows) < majority_error(rows)


@pytest.mark.parametrize("count", [4, 20])
def test_labellers_who_each_err_into_the_next_class_do_not_err_together(count):
    luck = np.random.default_rng(0)
    truth = luck.integers(count, size=1500)
    table = (truth[:, None] + (luck.random((1500, 5)) < [0.05, 0.15, 0.25, 0.35, 0.45])) % count
    wrong = assessed(scored(1.0 * table, truth)).result.noise["mislabelled"]
    assert wrong.source == "estimated" and covers(wrong) and wrong.high - wrong.low < 0.07


def test_a_column_that_holds_the_plurality_is_a_leak_however_it_breaks_ties():
    features, table, truth = Design(rows=1200, classes=4, labellers=3, votes=3, apart=2.0).draw(0)
    features = (
        pd.DataFrame(features).add_prefix("x").assign(agreed=pd.DataFrame(table).mode(axis=1)[0].map(str))
    )
    model = CorruptedLabelClassifier("labellers", backend="logistic", random_state=0)
    with pytest.warns(CorrpipeWarning, match="'agreed'"):
        result = model.fit(features, table, truth=truth).result_
    assert result.verdict == "uncertain" and covers(result.metrics["err"])


def test_votes_show_the_true_error_of_a_model_that_gives_only_its_choice():
    scores, table, truth = Design(rows=1200, classes=4, labellers=10, apart=2.0).draw(0)
    found = evaluate(table, np.eye(4)[scores.argmax(axis=1)], "labellers").metrics["err"]
    assert found.source == "estimated"
    assert found.high - 0.1 < found.low < np.mean(scores.argmax(axis=1) != truth) < found.high


def test_each_labellers_figures_hold_the_truth_and_spammers_are_named():
    rows = crowd(votes=7, spammers=0.2)
    result, table = assessed(rows).result, rows.votes.matrix.toarray() - 1
    for each in result.noise_by:
        own = table[:, int(each.name)]
        said, truth = own[own >= 0], rows.truth[own >= 0]
        assert each.accuracy.low <= np.mean(said == truth) <= each.accuracy.high < each.accuracy.low + 0.15
        assert each.kappa.low <= round(cohen_kappa_score(said, truth), 6) <= each.kappa.high
        assert (each.rho_pos, each.rows) == (None, len(said))
    [warning] = [each.message for each in result.warnings if each.code == "labellers_at_chance"]
    assert warning.endswith(": '0', '1'.")


@pytest.mark.parametrize(
    ("design", "reason"),
    [
        ({"shared": 0.4}, "err together"),
        ({"labellers": 5, "copies": 4}, "near-copies"),
        ({"labellers": 3, "votes": 3, "shared": 0.5}, "cannot rule out"),
        ({"votes": 2}, "cannot rule out"),
    ],
)
def test_votes_that_cannot_show_their_noise_are_uncertain_with_ranges_that_hold(design, reason):
    rows = crowd(**design)
    found = assessed(rows)
    assert {each.prior.source for each in found.result.classes} == {"uncertain"}
    assert {each.accuracy.source for each in found.result.noise_by} == {"uncertain"}
    assert reason in found.result.reasons[0]
    assert held(found.result) >= 0.95
    assert error(found.posterior, rows) <= majority_error(rows) + 0.01


def test_plateaus_stand_in_for_the_tests_that_two_votes_cannot_give():
    result = assessed(crowd(rows=3000, classes=3, votes=2, accuracy=(0.75, 0.9), apart=6.0, skew=1)).result
    assert result.verdict == "estimated"
    assert held(result) >= 0.9


def test_a_rare_class_is_uncertain_alone_and_does_not_swallow_a_common_one():
    rows = crowd(rows=1000, labellers=30, skew=100)
    found = assessed(rows)
    first, *_, last = (each.prior for each in found.result.classes)
    assert (first.source, last.source) == ("estimated", "uncertain")
    assert last.value < 0.04
    assert error(found.posterior, rows) < majority_error(rows) / 2


def test_a_rule_that_fires_nearly_everywhere_loses_to_a_narrow_one():
    luck = np.random.default_rng(0)
    truth = luck.integers(3, size=1500)
    fires = [luck.random(1500) < np.where(truth == code, 0.6, 0.02) for code in range(3)]
    table = np.where(np.transpose([*fires, luck.random(1500) < 0.9]), [0, 1, 2, 0], NAN)
    voted = ~np.isnan(table).all(axis=1)
    rows = scored(table[voted], truth[voted])
    found = assessed(rows)
    assert "as rules do" in found.result.reasons[0]
    assert error(found.posterior, rows) < majority_error(rows) - 0.1


def test_a_row_without_votes_gets_its_probabilities_from_the_margins():
    rows = crowd(rows=500, apart=2.0)
    estimate = estimate_from_votes(rows, 4, 0)
    unvoted = replace(rows, votes=None, labels=np.full(len(rows), NAN))
    np.testing.assert_allclose(estimate.posterior(unvoted), estimate.probabilities(rows), atol=0.03)


def test_the_range_of_a_lone_labeller_and_its_copy_reaches_no_noise():
    truth = np.arange(300) % 3
    wrong = assessed(scored(np.c_[truth, truth], truth)).result.noise["mislabelled"]
    assert (wrong.source, covers(wrong)) == ("uncertain", True)
