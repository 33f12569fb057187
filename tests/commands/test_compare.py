from itertools import count

from corrpipe.commands.compare import compare_runs
from corrpipe.tracking import entries
from corrpipe.tracking.history import PastRun

CLOCK = count()


def past(
    name,
    observed,
    *,
    data="d",
    err=0.1,
    checks=0,
    verdict="estimated",
    status="FINISHED",
    kind="run",
    **params,
):
    metrics = {"auc": 1 - observed / 10, "auc_observed": observed, "auc_true": 1 - observed, "err": err}
    metrics |= {"checked_rows": checks} if checks else {}
    tags = {"corrpipe.kind": kind, "data.fingerprint": data, "verdict": verdict}
    return PastRun(
        name, name, status, next(CLOCK), {"backend": name[0], "seed": "0", **params}, metrics, tags
    )


def places(*runs):
    board = compare_runs("churn", runs[::-1])
    codes = [warning["code"] for warning in board["warnings"]]
    return [(run["run_id"], run["data"], run["rank"]) for run in board["runs"]], codes


def test_runs_rank_by_observed_auc_averaged_over_seeds_and_equals_share_a_rank():
    runs = past("a0", 0.9), past("a1", 0.6, seed="1"), past("b", 0.8), past("c", 0.8)
    assert places(*runs) == ([("b", 1, 1), ("c", 1, 1), ("a1", 1, 3), ("a0", 1, 3)], [])


def test_runs_on_different_data_are_ranked_apart_with_a_warning():
    runs = past("a-old", 0.99, data="old"), past("a", 0.7), past("b", 0.8)
    assert places(*runs) == ([("b", 1, 1), ("a", 1, 2), ("a-old", 2, 1)], ["different_data"])


def test_seeds_of_injected_noise_are_repeats_and_not_different_data():
    runs = [
        past(f"{name}{seed}", observed, data=seed, seed=seed, **{"inject.rho_pos": "0.1"})
        for name, observed in (("a", 0.7), ("b", 0.8))
        for seed in "01"
    ]
    assert places(*runs) == ([("b1", 1, 1), ("b0", 1, 1), ("a1", 1, 2), ("a0", 1, 2)], [])


def test_verified_runs_are_ranked_by_their_checks_and_the_others_apart():
    a = past("a", 0.85, err=0.24, checks=300, verdict="verified")
    b = past("b", 0.84, err=0.23, checks=600, verdict="verified")
    assert places(a, b) == ([("b", 1, 1), ("a", 1, 2)], [])
    others = past("c", 0.88, err=0.0), past("d", 0.89), past("e", 0.87, checks=50)
    ranks = [("b", 1, 1), ("a", 1, 2), ("e", 2, 1), ("d", 3, 1), ("c", 3, 2)]
    assert places(a, b, *others) == (ranks, ["different_checks"])


def test_a_run_on_a_fuller_sheet_is_no_repeat():
    runs = past("a-few", 0.9, checks=10), past("a-many", 0.8, checks=300, verdict="verified")
    assert places(*runs)[0] == [("a-many", 1, 1), ("a-few", 2, 1)]


def test_parents_and_unfinished_runs_are_left_out():
    runs = past("a", 0.7), past("parent", 0.9, kind="sweep"), past("failed", 0.9, status="FAILED")
    assert places(*runs) == ([("a", 1, 1)], ["unfinished_runs"])


def test_a_figure_has_the_source_that_its_run_logged():
    run = past("a", 0.9, verdict="given")
    run.tags["sources"] = entries.sources(
        {"metrics": {"auc": {"source": "verified"}, "err": {"source": "given"}}, "noise": {"name": "mc"}}
    )
    new, old = (
        each["metrics"] for each in compare_runs("churn", [past("b", 0.8, verdict="given"), run])["runs"]
    )
    assert (new["auc"]["source"], new["err"]["source"], "source" in old["auc"]) == (
        "verified",
        "given",
        False,
    )


def test_runs_with_classes_rank_by_their_observed_error_and_apart_from_yes_no_runs():
    runs = past("a", 0.7), past("b", 0, err=0.01), past("c", 0, err=0.1)
    for run, observed in zip(runs[1:], (0.3, 0.2), strict=True):
        del run.metrics["auc"], run.metrics["auc_observed"]
        run.metrics.update(mislabelled=0.2, err_observed=observed)
    assert places(*runs) == ([("c", 1, 1), ("b", 1, 2), ("a", 2, 1)], ["different_data"])
