"""The laws of the one ranker."""

from corrpipe.ranking import OBSERVED_AUC, Yardstick, choose_yardstick, rank

ERR = Yardstick("err", False)


def result(observed=0.8, seed=0, verdict="verified", **values):
    metrics = {"auc": {"observed": observed}, **{name: {"value": value} for name, value in values.items()}}
    return {"verdict": verdict, "params": {"seed": seed}, "metrics": metrics}


def test_the_yardstick_is_the_first_that_checked_rows_give_for_every_result():
    full, f1 = [result(f1=0.5, err=0.1, ber=0.2)], Yardstick("f1", True)
    assert choose_yardstick([full], f1) == f1
    assert choose_yardstick([full]) == ERR
    assert choose_yardstick([full, [result(ber=0.2)]], f1) == Yardstick("ber", False)
    assert choose_yardstick([full, [result(verdict="estimated", err=0.1)]]) == OBSERVED_AUC


def test_a_later_yardstick_orders_equals_and_leaves_their_rank():
    candidates = [[result(0.9, err=0.2)], [result(0.7, err=0.1)], [result(0.8, err=0.1)]]
    assert rank(candidates, ERR) == [(1, 1), (2, 1), (0, 3)]
    assert rank(candidates, ERR, OBSERVED_AUC) == [(2, 1), (1, 1), (0, 3)]


def test_each_seed_counts_once_by_its_first_result():
    repeated = [result(0.6), result(0.8, seed=1), result(1.0)]
    assert rank([repeated, [result(0.7)]], OBSERVED_AUC) == [(0, 1), (1, 1)]
