"""The noise model `selected`: true outcomes for the alerts and a few random rows, and blanks elsewhere."""

import numpy as np
import pandas as pd
import pytest

from corrpipe import CorruptedLabelClassifier, InputError, audit, evaluate

NOISE = {"name": "selected", "chance": "chance"}
pytestmark = pytest.mark.filterwarnings("ignore::corrpipe.CorrpipeWarning")


def months(seed=0, rows=4_000, chances=(0.04, 0.1)):
    """Two months with their own chances. The alerts know `a`, and so miss the cases that show in `b`."""
    luck = np.random.default_rng(seed)
    truth, first, month = luck.random(rows) < 0.15, luck.random(rows) < 0.6, np.arange(rows) * 2 // rows
    table = pd.DataFrame({"a": luck.normal(4 * truth * first), "b": luck.normal(4 * truth * ~first)})
    chance = np.where(table.a > table.a.quantile(0.88), 1, np.take(chances, month))
    drawn = luck.random(rows) < chance
    table = table.assign(month=month, truth=1.0 * truth, planned=chance, both=table.max(axis=1))
    return table.assign(outcome=table.truth.where(drawn), chance=table.planned.where(drawn))


def fitted(table, columns=("a", "b", "chance"), **more):
    model = CorruptedLabelClassifier(NOISE, backend="logistic")
    return model.fit(table[list(columns)], table.outcome, truth=table.truth, **more)


def judged(table, **more):
    features = table[["chance", "month"]]
    return evaluate(table.outcome, table.both, NOISE, features=features, truth=table.truth, **more)


def covers(result):
    figures = [result.noise["prior"], result.noise["rho_pos"], result.missed, *result.metrics.values()]
    return all(each.low - 1e-9 <= each.true <= each.high + 1e-9 for each in figures if each)


def codes(result):
    return {each.code for each in result.warnings}


def test_it_finds_the_missed_cases_and_no_column_gives_the_selection_away():
    table = months()
    model = fitted(table, subgroups=table[["month"]])
    result = model.result_
    assert result.verdict == "verified" and covers(result) and not result.warnings
    assert result.metrics["auc"].true > 0.9 and set(result.importance) == {"a", "b"}
    assert result.missed.true == table.truth[table.planned < 1].sum() > result.missed.high / 3
    assert result.investigated.rows == table.outcome.count() and "the alerts miss " in str(result)
    assert [each.verdict for each in result.subgroups] == ["verified"] * 2
    assert np.array_equal(model.truth_proba_[table.chance > 0], table.outcome.dropna())

    table = table.assign(score=table.a.where(table.chance > 0), recovered=table.outcome.fillna(0) * 90)
    other = fitted(table, ("a", "b", "chance", "score", "recovered")).result_
    assert other.metrics == result.metrics and codes(other) == {"selection_columns"}


def test_a_useless_score_still_gives_the_design_weighted_total():
    table = months(chances=(0.1, 0.1))
    result = audit(table.outcome, NOISE, subgroups=table[["chance"]])
    rest = table.outcome[table.chance < 1].mean() * (table.planned < 1).sum()
    assert result.missed.value == pytest.approx(rest, abs=0.1) and result.subgroups is None
    assert result.noise["prior"].value == pytest.approx((rest + result.investigated.alert_cases) / 4_000)


def test_weights_and_groups_count_and_two_scores_compare():
    table = months(1)
    weights, scores = 1 + 4 * (table.b > 1), table[["both", "a"]]
    more = {"sample_weight": weights, "groups": table.index // 4, "truth": table.truth}
    result = evaluate(table.outcome, scores, NOISE, features=table[["chance"]], **more)
    assert result.noise["prior"].true == pytest.approx(np.average(table.truth, weights=weights))
    assert covers(result) and result.comparison.better == "both"


@pytest.mark.parametrize(
    ("change", "code"),
    [
        (lambda t: t.assign(outcome=t.outcome.mask((t.b > 3) & (t.index % 3 > 0))), "rows_skipped"),
        (lambda t: t.assign(chance=t.planned), "chances_for_all"),
        (lambda t: t.assign(chance=t.chance.where(t.chance < 1)), "outcomes_without_chance"),
        (
            lambda t: t.assign(outcome=t.outcome.mask((t.b > 4) & (t.truth == 1), 1)),
            "outcomes_without_chance",
        ),
        (lambda t: t.assign(chance=t.chance.fillna(0)), None),
    ],
)
def test_skips_tips_and_filled_in_chances_stay_verified(change, code):
    result = judged(change(months()))
    assert result.verdict == "verified" and covers(result) and codes(result) == {code} - {None}


def test_the_missed_cases_allow_for_tips_that_found_nearly_all():
    table = months(rows=20_000, chances=(0.2, 0.2))
    missed = judged(table.assign(outcome=table.outcome.mask((table.b > 2) & (table.truth == 1), 1))).missed
    assert missed.low <= missed.true <= missed.high


def unexplored(table, rows):
    return table.assign(**table[["outcome", "chance"]].mask(rows & (table.planned < 1), axis=0))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda t: t.assign(chance=np.nan), "No row has a chance"),
        (lambda t: unexplored(t, True), "0 of the investigated rows were picked at random"),
        (lambda t: unexplored(t, t.month == 0), "such as months with no exploration"),
        (lambda t: t.assign(chance=t.chance.mask(t.chance < 1, t.chance / 3)), "Give all the rows"),
        (
            lambda t: unexplored(t.assign(chance=t.chance.mask(t.chance < 1, 0.05)), t.month == 0),
            "in 'month'",
        ),
    ],
)
def test_chances_that_cannot_account_for_the_table_leave_only_a_range(change, said):
    table = change(months())
    result = judged(table)
    assert result.verdict == "uncertain" and covers(result) and said in result.warnings[0].message
    assert result.missed.high > 3_000 and "investigated rows, the model" in str(result)
    own, known = result.investigated.metrics["recall"], table[table.outcome == 1]
    assert own.among == "investigated rows"
    assert own.value == pytest.approx((known.both >= result.threshold).mean(), abs=0.03)


def test_a_table_of_only_the_investigated_rows_says_so():
    result = judged(months().dropna())
    assert (result.verdict, result.missed, result.noise["prior"].among) == (
        "uncertain",
        None,
        "investigated rows",
    )


@pytest.mark.parametrize("explores", [True, False])
def test_a_review_sheet_adds_to_the_exploration_or_replaces_it(explores):
    table = unexplored(months(), not explores)
    before = fitted(table)
    sheet = before.review(400)
    sheet["verified"] = table.truth[sheet["row"]].to_numpy()
    after = fitted(table, verified=sheet).result_
    assert table.outcome[sheet["row"]].isna().all() and after.checked.rows == 400
    assert after.verdict == "verified" and covers(after) and not after.warnings
    assert after.missed.high - after.missed.low < before.result_.missed.high - before.result_.missed.low


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda t: t.assign(chance=100 * t.chance), "Divide percentages by 100"),
        (lambda t: t.assign(chance=t.chance.mask(t.chance < 0.05, 0)), "lies above 0"),
        (lambda t: t.assign(outcome=t.outcome.fillna(0)), "leave their label blank"),
    ],
)
def test_impossible_chances_are_refused(change, said):
    with pytest.raises(InputError, match=said):
        judged(change(months()))
