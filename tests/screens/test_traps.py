"""One seed of each table in the `faults` benchmark, and what the run must say of it."""

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from benchmarks import traps
from benchmarks.faults import result_of
from benchmarks.harness import covers
from corrpipe import evaluate
from corrpipe.report.presenters import presenter_of


def run(make, backend="lightgbm", **how):
    return result_of(make(np.random.default_rng(0), **how), backend, 0)


def warned(result):
    return {notice.code: notice.message for notice in result.warnings}


def holds(figures, *names):
    return all(covers(figures[name]) for name in names)


@pytest.mark.parametrize("backend", ["logistic", "lightgbm"])
@pytest.mark.parametrize(
    ("make", "code", "named"),
    [
        (traps.near_copies, "near_copies", "data.group"),
        (traps.near_copies_that_move, "near_copies", "data.group"),
        (traps.near_copies_among_noise, "near_copies", "data.group"),
        (traps.leak, "label_leak", "'status'"),
        (traps.near_leak, "label_leak", "'status'"),
        (traps.partial_leak, "label_leak", "'status'"),
        (traps.by_source, "feature_dependent_noise", "'source'"),
        (traps.by_worker, "feature_dependent_noise", "'worker'"),
        (traps.by_date, "feature_dependent_noise", "'opened"),
    ],
)
def test_a_trap_is_uncertain_and_named(make, code, named, backend):
    result = run(make, backend)
    assert result.verdict == "uncertain"
    assert named in warned(result)[code]
    assert holds(result.noise, "rho_pos", "rho_neg", "prior")
    assert presenter_of(result.to_dict()).headline().startswith("How wrong the ")


@pytest.mark.parametrize("make", traps.CONTROLS.values(), ids=traps.CONTROLS)
def test_a_sound_table_stays_confident(make):
    result = run(make)
    assert ((result.test or result).verdict, warned(result)) == ("estimated", {})


@pytest.mark.parametrize("backend", ["logistic", "auto"])
@pytest.mark.parametrize(
    "make",
    [
        traps.old_alerts,
        traps.old_alerts_from_a_mix,
        lambda luck: traps.old_alerts(luck, recorded=True),
        lambda luck: traps.old_alerts(luck, "ccn"),
        lambda luck: traps.old_alerts(luck, "ccn", blur=2, recorded=True),
        lambda luck: traps.reported_late(luck, traps.old_alerts(luck)),
    ],
    ids=["plain", "mix", "column", "ccn", "poor column", "delayed"],
)
def test_labels_that_an_old_model_made_are_named_and_the_ranges_hold_the_unseen_kind(make, backend):
    result = run(make, backend)
    assert result.verdict == "uncertain"
    assert "alerts" in warned(result)["selected_labels"]
    assert holds(result.noise, "rho_pos", "prior")
    assert holds(result.metrics, "recall", "auc", "err")


def old_and_new(noise, **options):
    frame = traps.old_alerts(np.random.default_rng(0)).frame
    scores = {"old": frame.old, "new": np.maximum(frame.x0, frame.x1)}
    options = {name: make(frame) for name, make in options.items()}
    return frame, scores, evaluate(frame.label, scores, noise, backend="logistic", **options)


@pytest.mark.parametrize(
    "options", [{}, {"features": lambda frame: frame.iloc[:, :5]}], ids=["bare", "features"]
)
@pytest.mark.parametrize("noise", ["ccn", "pu_censoring", {"name": "pu_censoring", "rho_pos": 0.4}], ids=str)
def test_an_old_score_does_not_win_on_the_labels_that_it_made(noise, options):
    frame, scores, result = old_and_new(noise, **options)
    assert (result.verdict, result.comparison.better) == ("uncertain", None)
    assert [notice.code for notice in result.warnings].count("selected_labels") == 1
    auc = result.comparison.differences[-1]
    true = roc_auc_score(frame.truth, scores["old"]) - roc_auc_score(frame.truth, scores["new"])
    assert auc.low < true < -0.1


def test_random_checks_show_that_the_new_score_beats_the_one_that_made_the_labels():
    checks = {"verified": lambda frame: frame.truth.where(frame.index < 600)}
    result = old_and_new("pu_censoring", **checks, verified_at_random=lambda _: True)[2]
    assert (result.verdict, result.comparison.better) == ("verified", "new")


@pytest.mark.parametrize("hidden", [0, 0.3])
def test_a_gap_between_the_classes_is_no_cut(hidden):
    frame = traps.gaussians(np.random.default_rng(0), 3000, 0.1, 6, (hidden, 0))
    scores = {"good": frame.x0, "poor": frame.x0 + 3 * frame.x1}
    result = evaluate(frame.label, scores, {"name": "pu_censoring", "rho_pos": hidden})
    assert (result.verdict, result.comparison.better, warned(result)) == ("given", "good", {})


def test_one_source_that_labels_every_positive_is_no_sign_of_an_old_model():
    luck = np.random.default_rng(0)
    source = luck.choice(["audited", "other"], 3000)
    frame = traps.gaussians(luck, 3000, rates=(0.5 * (source == "other"), 0)).assign(source=source)
    result = result_of(traps.Trap(frame, noise={"name": "pu_censoring", "by": "source"}), "logistic", 0)
    assert (result.verdict, warned(result)) == ("estimated", {})


@pytest.mark.parametrize("seed", range(4))
def test_a_second_kind_of_positive_is_not_taken_for_noise(seed):
    result = result_of(traps.two_kinds(np.random.default_rng(seed)), "logistic", seed)
    assert (result.verdict, warned(result)) == ("estimated", {})
    assert holds(result.noise, "rho_pos", "rho_neg")


@pytest.mark.parametrize("backend", ["logistic", "lightgbm"])
def test_clean_labels_of_overlapping_classes_are_not_said_to_depend_on_a_column(backend):
    assert "feature_dependent_noise" not in warned(run(traps.churn, backend))


def test_rows_of_one_id_are_not_learned_by_heart():
    result = run(traps.repeated_id)
    assert holds(result.noise, "rho_pos", "rho_neg")
    assert result.noise["rho_pos"].value > 0.1


def test_where_the_others_show_no_plateau_only_a_perfect_copy_is_uncertain():
    assert run(traps.leak, apart=1).verdict == "uncertain"
    luck = np.random.default_rng(0)
    frame = traps.gaussians(luck, 2000, apart=0)
    result = result_of(
        traps.Trap(frame.assign(flag=traps.flipped(luck, frame.label, 0.03, 0.03))), "logistic", 0
    )
    assert result.verdict == "estimated"
    assert "'flag'" in warned(result)["label_leak"]


@pytest.mark.parametrize(
    ("make", "advice"),
    [
        (traps.gold_test, "data.truth"),
        (traps.late_test, "to come"),
        (traps.late_test_with_overlap, "to come"),
    ],
)
def test_rows_labelled_otherwise_have_their_own_verdict(make, advice):
    result = run(make, "logistic")
    assert result.verdict != result.to_dict()["test"]["verdict"] == "uncertain"
    assert advice in warned(result)["test_labelled_otherwise"]
    assert holds(result.test.metrics, "err", "precision")


def test_rows_with_a_truth_alone_are_verified():
    trap = traps.like_test(np.random.default_rng(0))
    trap.frame["label"] = trap.frame.label.where(trap.frame.part == "train")
    assert result_of(trap, "logistic", 0).test.verdict == "verified"


def test_labels_that_a_rule_could_have_made_are_said_to_look_the_same():
    frame = traps.gaussians(np.random.default_rng(0), 1000)
    frame["label"] = 1 * (frame.x1 + frame.x2 > 0)
    assert "made by a rule" in " ".join(result_of(traps.Trap(frame), "logistic", 0).reasons)
