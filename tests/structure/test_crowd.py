import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import KFold, cross_val_score

from benchmarks.harness import covers
from benchmarks.traps import flipped
from corrpipe import CorruptedLabelClassifier, InputError, evaluate

RATES = {"a": (0.1, 0.1), "b": (0.35, 0.05), "c": (0.1, 0.3), "d": (0.25, 0.25), "e": (0.2, 0.2)}


@pytest.fixture
def votes(luck, table):
    cast = pd.DataFrame({name: flipped(luck, table[1], *rates) for name, rates in RATES.items()})
    return cast.where(luck.random(cast.shape) < 0.8)


def fit(X, votes, truth=None, **how):
    return CorruptedLabelClassifier("labellers", backend="logistic").fit(X, votes, truth=truth, **how)


def error(chances, truth):
    return np.mean((chances > 0.5) != truth)


@pytest.mark.parametrize("with_features", [True, False])
def test_independent_labellers_rates_are_found(table, votes, with_features):
    X, truth = table
    model = fit(X if with_features else None, votes, truth)
    result = model.result_
    assert result.verdict == "estimated"
    assert all(covers(result.noise[name]) for name in ("rho_pos", "rho_neg", "prior"))
    for each in result.noise_by:
        assert each.rows == votes[each.name].count()
        assert (each.rho_pos.value, each.rho_neg.value) == pytest.approx(RATES[each.name], abs=0.04)
    assert error(model.truth_proba_, truth) < error(votes.mean(axis=1), truth)


def test_without_features_there_is_no_model_but_there_is_a_review(table, votes):
    model = fit(None, votes)
    assert not any(model.result_.metrics.values())
    with pytest.raises(InputError, match="without features"):
        model.predict(table[0])
    sheet = model.review(100)
    result = fit(None, votes, table[1], verified=sheet.assign(verified=table[1][sheet.row])).result_
    assert (result.verdict, covers(result.noise["prior"])) == ("verified", True)


def test_a_weak_model_is_not_flattered_by_its_own_posterior(luck, table, votes):
    result = fit(luck.normal(table[1])[:, None], votes, table[1]).result_
    assert covers(result.metrics["auc"])
    assert covers(result.metrics["err"])
    assert result.metrics["auc"].high < 0.82


def test_rows_with_no_vote_are_judged_by_their_features(table, votes):
    votes.iloc[:200] = np.nan
    model = pickle.loads(pickle.dumps(fit(table[0], votes)))
    assert model.result_.rows == votes.notna().any(axis=1).sum()
    assert np.isnan(model.suspicion_[:200]).all()
    assert error(model.truth_proba_[:200], table[1][:200]) < 0.04


def test_a_clique_is_named_and_not_followed(luck, table, votes):
    shared = flipped(luck, table[1], 0.3, 0.3)
    votes = votes.assign(**{f"twin{at}": flipped(luck, shared, 0.03, 0.03) for at in range(4)})
    model = fit(None, votes, table[1])
    assert model.result_.verdict == "uncertain"
    assert "err together" in model.result_.reasons[0]
    assert covers(model.result_.noise["prior"])
    assert error(model.truth_proba_, table[1]) < error(votes.mean(axis=1), table[1]) - 0.03


def test_rows_that_mislead_everyone_give_uncertain(luck, table):
    hard = np.where(luck.random(2000) < 0.3, 0.5, 0.03)
    votes = np.column_stack([flipped(luck, table[1], hard, hard) for _ in range(7)])
    assert fit(None, votes).result_.verdict == "uncertain"


def test_three_votes_alone_cannot_be_tested(votes):
    result = fit(None, votes[["a", "b", "c"]]).result_
    assert (result.verdict, result.reasons[0][:12]) == ("uncertain", "Too few rows")


def test_a_guesser_is_named_and_a_contrarian_is_used(luck, table, votes):
    votes = votes.assign(guess=luck.integers(2, size=2000), contrary=flipped(luck, table[1], 0.9, 0.9))
    result = fit(table[0], votes).result_
    (message,) = [each.message for each in result.warnings if each.code == "labellers_at_chance"]
    assert "'guess'" in message
    assert "'a'" not in message
    assert next(each for each in result.noise_by if each.name == "contrary").rho_pos.low > 0.8


def test_a_rules_silence_is_its_other_answer(luck, table):
    truth = table[1]
    fires = [flipped(luck, side, 0.5, 0.05) for side in (truth, truth, truth, 1 - truth, 1 - truth)]
    votes = np.where(np.column_stack(fires), [1, 1, 1, 0, 0], np.nan)
    model, voted = fit(None, votes), ~np.isnan(votes).all(axis=1)
    assert model.result_.verdict == "uncertain"
    assert error(model.truth_proba_[voted], truth[voted]) < 0.1


def test_votes_in_words_work_with_scikit_learn_and_evaluate(table, votes):
    X, truth = table
    words = votes.replace({1.0: "spam", 0.0: "ham"})
    model = CorruptedLabelClassifier("labellers", backend="logistic", positive="spam")
    assert np.mean((model.fit(X, words).predict(X) == "spam") == truth) > 0.97
    assert cross_val_score(model, X, words, cv=KFold(2)).min() > 0.8
    result = evaluate(votes, X.x0 + 3 * X.x1, "labellers", truth=truth)
    assert (result.verdict, covers(result.metrics["auc"])) == ("estimated", True)


@pytest.mark.parametrize(
    ("votes", "message"),
    [(np.arange(50) % 2, "rows by labellers"), (np.arange(50)[:, None] % 2, "one labeller")],
)
def test_one_column_is_refused(votes, message):
    with pytest.raises(InputError, match=message):
        fit(None, votes)


def test_a_worker_who_always_says_no_is_no_rule(luck, table, votes):
    result = fit(table[0], votes.assign(lazy=np.where(luck.random(2000) < 0.2, 0, np.nan))).result_
    lazy = result.noise_by[-1]
    assert (result.verdict, lazy.rho_pos.value > 0.9, lazy.rho_neg.value < 0.05) == ("estimated", True, True)


def test_one_vote_a_row_with_nothing_else_is_left_as_it_is(luck, table, votes):
    single = votes.where(luck.integers(5, size=(2000, 1)) == np.arange(5)).dropna(how="all")
    model = fit(None, single)
    assert model.result_.verdict == "uncertain"
    assert ((model.truth_proba_ > 0.5) == single.sum(axis=1)).all()
