from itertools import count

from corrpipe.commands.compare import compare_runs
from corrpipe.tracking.history import PastRun

CLOCK = count()


def past(name, observed, *, data="d", err=0.1, verdict="estimated", status="FINISHED", kind="run", **params):
    metrics = {"auc": 1 - observed / 10, "auc_observed": observed, "auc_true": 1 - observed, "err": err}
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


def test_checked_rows_rank_only_if_every_run_has_them():
    a, b = past("a", 0.9, err=0.2, verdict="verified"), past("b", 0.8, err=0.1, verdict="verified")
    assert places(a, b)[0][0][0] == "b"
    assert places(a, b, past("c", 0.5, err=0.0))[0][0][0] == "a"


def test_parents_and_unfinished_runs_are_left_out():
    runs = past("a", 0.7), past("parent", 0.9, kind="sweep"), past("failed", 0.9, status="FAILED")
    assert places(*runs) == ([("a", 1, 1)], ["unfinished_runs"])
