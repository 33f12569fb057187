"""`monitor` on batches from known populations."""

import json
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from corrpipe import CorruptedLabelClassifier, InputError, load, monitor
from corrpipe.learning.monitoring import Monitor
from corrpipe.monitoring.tally import BatchTally

pytestmark = pytest.mark.filterwarnings("ignore::corrpipe.CorrpipeWarning")
START = pd.Timestamp("2024-01-01")


def population(rows, share, seed):
    luck = np.random.default_rng(seed)
    truth = 1 * (luck.random(rows) < share)
    values = luck.normal(size=(rows, 3)) + np.outer(truth, [3.5, 1.5, 0])
    return pd.DataFrame(values, columns=["a", "b", "c"]), truth


def flipped(truth, seed, rho_pos=0.1, rho_neg=0.2):
    return truth ^ (np.random.default_rng([seed, 1]).random(len(truth)) < np.where(truth, rho_pos, rho_neg))


def reported(X, truth, first, last, seed):
    """The rows with start and report dates, and their labels on day `last`. A fifth are never reported."""
    luck = np.random.default_rng([seed, 2])
    start = luck.integers(first, last + 1, len(X))
    report = start + luck.exponential(30, len(X)).round()
    labels = truth * (report <= last) * (luck.random(len(X)) < 0.8)
    days = {"opened": start, "told": np.where(labels, report, np.nan)}
    return X.assign(**{name: START + pd.to_timedelta(each, "D") for name, each in days.items()}), labels


def fit(X, y, noise="ccn", **more):
    return CorruptedLabelClassifier(noise, backend="logistic", threads=1).fit(X, y, **more)


def holds(figure, value):
    return figure.low - 0.005 <= value <= figure.high + 0.005


def assert_covers(result, model, X, truth):
    flagged = model._trained.predict(X)["prediction"].to_numpy() == 1
    assert holds(result.noise["prior"], truth.mean())
    assert holds(result.metrics["precision"], truth[flagged].mean())
    assert holds(result.metrics["recall"], flagged[truth == 1].mean())


@pytest.fixture(scope="module")
def model():
    X, truth = population(5000, 0.3, 0)
    return fit(X, np.where(flipped(truth, 0), "yes", "no"))


@pytest.fixture(scope="module")
def delayed():
    X, truth = population(6000, 0.2, 0)
    return fit(*reported(X, truth, 0, 365, 0), {"name": "pu_delayed", "start": "opened", "reported": "told"})


@pytest.mark.parametrize("share", [0.02, 0.3, 0.8])
def test_a_moved_share_is_found_without_labels(model, share):
    X, truth = population(2000, share, 1)
    result = monitor(model, X)
    assert result.verdict == "estimated"
    assert result.noise["prior"].value == pytest.approx(truth.mean(), abs=0.02)
    assert holds(result.batch.positives, truth.sum())
    assert_covers(result, model, X, truth)
    assert all(each.explained for each in result.batch.moved)
    assert ("a" in [each.column for each in result.batch.moved]) == (share != 0.3)


@pytest.mark.parametrize("column", ["b", "c"])
def test_a_batch_picked_by_a_column_is_a_range_that_names_it(model, column):
    X, truth = population(4000, 0.3, 2)
    X, truth = X[X[column] > 0.5], truth[X[column] > 0.5]
    result = monitor(model, X)
    move = result.batch.moved[0]
    assert (result.verdict, move.column, move.how, move.explained) == (
        "uncertain",
        column,
        "is higher",
        False,
    )
    assert move.size.value == pytest.approx(1 - len(X) / 4000, abs=0.08)
    assert_covers(result, model, X, truth)


@pytest.mark.parametrize("seed", range(3))
def test_rare_positives_that_moved_in_one_column_are_not_taken_for_fewer(model, seed):
    X, truth = population(1500, 0.08, 20 + seed)
    X["a"] -= 1.5 * truth
    result = monitor(model, X)
    assert result.verdict == "uncertain" and result.batch.moved[0].explained is False
    assert holds(result.noise["prior"], truth.mean())


@pytest.mark.parametrize(("place", "how"), [(9, "is above"), (-9, "is at most")])
def test_a_small_cluster_in_a_tail_is_named_and_may_be_of_either_class(model, place, how):
    X, truth = population(3000, 0.03, 23)
    X.loc[:179, "c"] += place
    result = monitor(model, X)
    move = next(each for each in result.batch.moved if each.column == "c")
    assert (result.verdict, move.explained) == ("uncertain", False) and move.how.startswith(how)
    assert holds(result.noise["prior"], truth.mean())
    truth[:180] = 1
    assert holds(result.noise["prior"], truth.mean())
    assert holds(result.metrics["precision"], truth[model.predict(X) == "yes"].mean())


def test_weights_count_in_the_columns_too(model):
    X, _ = population(4000, 0.3, 24)
    weights = np.where(X.c > 0, 4.0, 1.0)
    assert monitor(model, X, sample_weight=weights).verdict == "uncertain"
    thinned = (X.c < 0) | (X.index % 4 == 0)
    assert monitor(model, X[thinned], sample_weight=weights[thinned]).verdict == "estimated"


@pytest.mark.parametrize("answer", ["yes", "no"])
def test_a_few_rows_of_one_prediction_may_hold_the_usual_mistakes(model, answer):
    X, _ = population(200, 0.3, 25)
    X = X[model.predict(X) == answer]
    assert holds(monitor(model, X).noise["prior"], model.predict_proba(X)[:, 1].mean())


def test_scores_between_the_classes_fit_no_mixture(model):
    X, _ = population(1000, 0, 3)
    assert "scores fit no mixture" in monitor(model, X + np.array([1.75, 0.75, 0])).reasons[0]


def test_the_flagged_rows_alone_are_not_taken_for_a_batch_of_positives(model):
    X, truth = population(3000, 0.3, 3)
    flagged = model.predict(X) == "yes"
    result = monitor(model, X[flagged])
    assert result.verdict == "uncertain"
    assert holds(result.metrics["precision"], truth[flagged].mean())


def test_outcomes_of_investigated_rows_are_true_labels():
    def investigated(X, truth, seed):
        chance = np.where(X.a > 3, 1, 0.15)
        drawn = np.random.default_rng([seed, 3]).random(len(X)) < chance
        return X.assign(chance=np.where(drawn, chance, np.nan)), np.where(drawn, truth, np.nan)

    model = fit(*investigated(*population(4000, 0.2, 18), 18), {"name": "selected", "chance": "chance"})
    X, truth = population(2000, 0.1, 19)
    for labels in (None, investigated(X, truth, 19)[1]):
        result = monitor(model, X, labels)
        assert result.verdict == "estimated"
        assert_covers(result, model, X, truth)
    known = monitor(model, X, truth).batch.positives
    assert known.low == known.high == truth.sum()

    # A new kind of positive lies among the lowest scores, where many alerts must not hide the few explored.
    X, truth = population(6000, 0.1, 26)
    luck, is_alert = np.random.default_rng(26), X.a.rank(pct=True) + X.b.rank(pct=True) / 3 > 0.7
    truth |= (luck.random(6000) < 0.15) & ~is_alert
    result = monitor(model, X, np.where(is_alert | (luck.random(6000) < 0.15), truth, np.nan))
    assert holds(result.noise["prior"], truth.mean())
    top = model.predict_proba(X)[:, 1] >= np.quantile(model.predict_proba(X)[:, 1], 0.8)
    assert "would not show" in " ".join(monitor(model, X, np.where(top, truth, np.nan)).reasons)


def test_many_rows_raise_no_alarm_and_pieces_add_up(model):
    X, truth = population(300_000, 0.1, 4)
    steps = Monitor.of(model._trained)
    pieces = sum((steps.tally(X[at : at + 100_000]) for at in range(0, len(X), 100_000)), BatchTally())
    result = steps.result(pieces)
    assert (result.verdict, result.rows) == ("estimated", len(X))
    assert result.noise["prior"].value == pytest.approx(monitor(model, X).noise["prior"].value, abs=1e-4)
    assert_covers(result, model, X, truth)


def test_one_doubtful_row_may_be_of_either_class(model):
    result = monitor(model, pd.DataFrame({"a": [1.75], "b": [0.75], "c": [0.0]}))
    assert (result.batch.positives.low, result.batch.positives.high) == (0, 1)
    json.dumps(result.to_dict(), allow_nan=False)


def test_copies_of_rows_are_no_more_evidence(model):
    X, _ = population(100, 0.3, 5)
    once, often = (monitor(model, each) for each in (X, pd.concat([X] * 30)))
    assert often.verdict == "estimated"
    assert often.noise["prior"].low == pytest.approx(once.noise["prior"].low, abs=0.01)


def test_weights_give_the_share_of_the_weight(model):
    X, truth = population(2000, 0.5, 6)
    weights = np.where(truth, 1.0, 9.0)
    result = monitor(model, X, sample_weight=weights)
    assert result.verdict == "estimated"
    assert holds(result.noise["prior"], np.average(truth, weights=weights))


def test_labels_that_are_partly_blank_are_used_in_their_own_spelling(model):
    X, truth = population(2000, 0.1, 7)
    labels = pd.Series(np.where(flipped(truth, 7), "yes", "no")).mask(np.arange(2000) % 2 == 0)
    result = monitor(model, X, labels)
    assert (result.verdict, result.batch.labelled) == ("estimated", 1000)
    assert_covers(result, model, X, truth)


def test_labels_that_are_all_negative_contradict_the_flagged_rows_most(model):
    warning = monitor(model, population(2000, 0.6, 1)[0], ["no"] * 2000).warnings[0]
    assert warning.message.startswith("0 of the rows predicted positive")


def test_only_a_move_that_the_share_of_positives_does_not_explain_is_warned_of(model):
    X = population(2000, 0.8, 1)[0]
    result = monitor(model, X)
    assert result.batch.moved[0].size.low > 0.3 and not result.warnings
    result = monitor(model, X.assign(a=100 * X.a))
    assert "'a'" in result.warnings[0].message and result.next_step.startswith("Rule out a fault")


def test_young_labels_are_read_by_the_delay_curve(delayed):
    X, truth = population(3000, 0.1, 8)
    X, labels = reported(X, truth, 400, 430, 8)
    result = monitor(delayed, X, labels)
    assert labels.sum() < 0.4 * truth.sum()
    assert result.verdict == "estimated"
    assert_covers(result, delayed, X, truth)


def test_no_report_yet_is_no_surprise_on_the_first_day_but_is_one_later(delayed):
    X, truth = population(500, 0.1, 9)
    X, labels = X.assign(opened=START), np.zeros(500)
    result = monitor(delayed, X, labels)
    assert result.verdict == "estimated"
    assert_covers(result, delayed, X, truth)
    assert monitor(delayed, X, labels, as_of="2024-06-01").warnings[0].code == "labels_contradict_model"


def test_labels_show_a_new_kind_of_positive(delayed):
    X, truth = population(3000, 0.1, 10)
    truth[:300] = 1
    X, labels = reported(X, truth, 400, 430, 10)
    result = monitor(delayed, X, labels)
    assert not holds(monitor(delayed, X).noise["prior"], truth.mean())
    assert result.verdict == "uncertain"
    assert "new kind of positive" in result.reasons[0]
    assert_covers(result, delayed, X, truth)


def test_each_source_keeps_its_own_rates():
    X, truth = population(5000, 0.3, 11)
    X["desk"] = np.where(np.arange(5000) % 2, "good", "poor")
    labels = np.where(X.desk == "good", flipped(truth, 11, 0.02, 0.02), flipped(truth, 11, 0.4, 0.2))
    model = fit(X, labels, {"name": "ccn", "by": "desk"})
    X, truth = population(2000, 0.2, 12)
    labels = flipped(truth, 12, 0.4, 0.2)
    assert monitor(model, X.assign(desk="POOR"), labels).verdict == "estimated"
    assert monitor(model, X.assign(desk="good"), labels).verdict == "uncertain"
    assert monitor(model, X.assign(desk="new"), labels).warnings[0].code == "unknown_sources"
    with pytest.raises(InputError, match="'desk', which the batch lacks"):
        monitor(model, X, labels)


@pytest.mark.parametrize("kind", ["checks", "range", "votes", "no prior"])
def test_every_kind_of_estimate_can_be_monitored(kind):
    X, truth = population(3000, 0.3, 13)
    labels = flipped(truth, 13)
    if kind == "checks":
        model = fit(
            X, labels, verified=np.where(np.arange(3000) < 400, truth, np.nan), verified_at_random=True
        )
    elif kind == "range":
        model = fit(X, labels, {"name": "ccn", "rho_pos": {"low": 0.05, "high": 0.15}, "rho_neg": 0.2})
    elif kind == "votes":
        model = fit(X, np.column_stack([flipped(truth, seed) for seed in range(3)]), "labellers")
    else:
        model = CorruptedLabelClassifier("mc", backend="logistic", measure="ber").fit(X, labels)
    X, truth = population(2000, 0.1, 14)
    result = monitor(model, X)
    assert result.verdict == "estimated"
    assert_covers(result, model, X, truth)
    if kind in ("votes", "no prior"):
        with pytest.raises(InputError, match="without labels"):
            monitor(model, X, truth)


def test_a_saved_model_gives_the_same_result_in_the_first_format(delayed, tmp_path):
    X, labels = reported(*population(500, 0.1, 15), 400, 430, 15)
    delayed.save(tmp_path / "model")
    expected = monitor(delayed, X, labels)
    assert monitor(load(tmp_path / "model"), X, labels) == expected
    assert monitor(pickle.loads(pickle.dumps(delayed)), X, labels) == expected
    assert json.loads((tmp_path / "model" / "corrpipe.json").read_text())["format_version"] == 1


def test_a_model_of_an_earlier_release_gets_a_range_and_a_message(model):
    X, truth = population(2000, 0.1, 16)
    result = monitor(replace(model._trained, reference=None, extras={}), X, truth)
    assert (result.verdict, result.warnings[0].code) == ("uncertain", "earlier_model")
    assert_covers(result, model, X, truth)


def test_what_cannot_be_monitored_is_refused(model):
    X, truth = population(300, 0.3, 17)
    for message, arguments in {
        "no rows": (model, X[:0]),
        "must be a table": (model, None),
        "300 rows, and the labels 10": (model, X, truth[:10]),
        "'maybe'": (model, X, ["yes", "no", "maybe"] * 100),
        "Give a fitted classifier": ("model", X),
        "more classes": (fit(X, truth + (X.b > 1)), X),
    }.items():
        with pytest.raises(InputError, match=message):
            monitor(*arguments)
