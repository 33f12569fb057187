"""The law of a backtest: each window equals a run on the table as it stood then."""

import numpy as np
import pandas as pd
import pytest

from corrpipe.errors import InputError
from corrpipe.runs.steps import job_in_memory
from corrpipe.spec.plan import make_plan
from corrpipe.spec.settings import Settings

MONTHLY = {"from": "2024-05-01", "to": "2024-07-01", "every": "month"}
LATE = {"name": "pu_delayed", "reported": "told"}


@pytest.fixture
def run(tmp_path):
    def work(table, test, noise="ccn", **data):
        table.to_csv(tmp_path / "t.csv", index=False)
        data = {"path": "t.csv", "label": "churned", "time": "day", "truth": "y_true", "test": test, **data}
        values = {"data": {"id": "customer_id", **data}, "noise": noise, "backend": "logistic"}
        return job_in_memory(make_plan(Settings(values, tmp_path))).work()[1]

    return work


@pytest.fixture(scope="module")
def table(customers):
    """Seven months of rows, in no order."""
    days = np.random.default_rng(1).integers(213, size=1400)
    return customers(1400).assign(day=pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"))


@pytest.fixture(scope="module")
def claims(table):
    """Four in five cases are reported, after 40 days on average, and the table was taken on 1 August."""
    rng = np.random.default_rng(2)
    told = table.day + pd.to_timedelta(rng.exponential(40, len(table)).round(), "D")
    told = told.where((table.y_true == 1) & (rng.random(len(table)) < 0.8) & (told < "2024-08-01"))
    return table.assign(told=told, churned=told.notna().astype(int))


def test_each_window_equals_a_run_on_the_rows_up_to_its_end(run, table):
    rng, later = np.random.default_rng(3), table.day >= "2024-07-01"
    table = table.assign(
        visits=table.visits.astype(object).mask(later, "many"),
        plan=table.plan.mask(later, table.plan.str.upper()),
        weight=rng.uniform(1, 2, len(table)) * np.where(later, 100, 1),
        human=table.y_true.where(rng.random(len(table)) < 0.25),
    )
    roles = {"weight": "weight", "subgroups": "plan", "verified": {"column": "human", "random": True}}
    result = run(table, MONTHLY, **roles).result
    assert [each.verdict for each in result.windows] == ["verified"] * 2
    for window in result.windows:
        then = run(table[table.day < window.to], {"from": window.from_}, **roles).result
        assert (window.rows, window.metrics) == (then.test.rows, then.test.metrics)
        assert (window.threshold, window.training_rows) == (then.threshold, then.rows)
    assert (result.test, result.noise, result.subgroups) == (then.test, then.noise, then.subgroups)


def test_a_model_knows_no_report_from_its_window_or_after(run, claims):
    backtest = run(claims, MONTHLY, LATE)
    for window in backtest.result.windows:
        past = claims[claims.day < window.from_]
        known = past.told < window.from_
        past = past.assign(told=past.told.where(known), churned=known.astype(int))
        then = run(past, None, {**LATE, "as_of": window.from_})
        assert window.threshold == then.result.threshold
        assert window.hidden_reports == claims.churned[past.index].sum() - known.sum() > 0
        rows = claims[claims.day.between(window.from_, window.to, inclusive="left")]
        wrong = then.model.predict(rows).prediction != rows.churned
        assert window.metrics["err"].observed == pytest.approx(wrong.mean())
        assert window.metrics["err"].low <= window.metrics["err"].true <= window.metrics["err"].high
    assert backtest.model.predict(claims).equals(then.model.predict(claims))
    assert backtest.result.noise["prior"].value == then.result.noise["prior"].value
    first = run(claims, {"from": "2024-05-01", "to": "2024-06-01"}, LATE).result
    assert first.test.metrics == backtest.result.windows[0].metrics
    # What is said of each row uses today's labels.
    assert (backtest.clean.given == claims.churned).all()
    assert (backtest.clean.labels >= claims.churned).all()


def test_without_report_dates_a_warning_says_that_nothing_is_hidden(run, claims):
    result = run(claims.drop(columns="told"), {**MONTHLY, "from": "2024-06-01"}, "pu_delayed").result
    assert result.windows[0].hidden_reports is None
    assert "no_report_dates" in [each.code for each in result.warnings]


def test_later_votes_do_not_tell_copies_apart(run, table):
    rng, table = np.random.default_rng(4), table.sort_values("day").drop(columns="churned")
    votes = {f"v{at}": table.y_true ^ (rng.random(len(table)) < 0.2) for at in range(3)}
    table = table.assign(**votes, v3=votes["v0"] ^ (table.day >= "2024-07-01"))
    roles = {"noise": "labellers", "label": "v?"}
    window = run(table, {"from": "2024-06-01", "to": "2024-07-01"}, **roles).result
    assert window.test == run(table[table.day < "2024-07-01"], {"from": "2024-06-01"}, **roles).result.test


def test_selected_outcomes_verify_each_window_by_its_own_chances(run, table):
    chance = np.where(table.spend > table.spend.quantile(0.8), 1, 0.4)
    drawn = np.random.default_rng(5).random(len(table)) < chance
    table = table.assign(churned=table.y_true.where(drawn), chance=np.where(drawn, chance, np.nan))
    noise = {"name": "selected", "chance": "chance"}
    first, last = run(table, MONTHLY, noise).result.windows
    then = run(table[table.day < first.to], {"from": first.from_}, noise).result
    assert (first.verdict, last.verdict, first.metrics) == ("verified", "verified", then.test.metrics)
    assert first.metrics["recall"].low <= first.metrics["recall"].true <= first.metrics["recall"].high


def test_classes(run, table):
    kind = np.digitize(table.spend, [0, 5])
    table = table.assign(y_true=kind, churned=np.where(table.visits == 3, (kind + 1) % 3, kind))
    result = run(table, MONTHLY, classes="all").result
    assert "backtest of 2 windows" in str(result) and "Calibration, on the test rows" in result._repr_html_()
    first = result.windows[0]
    then = run(table[table.day < first.to], {"from": first.from_}, classes="all").result
    assert first.metrics == then.test.metrics


def test_windows_that_cannot_be_judged_say_why(run, table):
    month = table.day.dt.month
    table = table.assign(churned=table.churned.mask(month.isin([1, 4]), "no"))
    table = pd.concat([table[month.isin([1, 2, 4])], table[month == 5][:3]]).drop(columns="y_true")
    result = run(table, {"from": "2024-01-01", "every": "month"}, truth=None).result
    reasons = ["none to learn from", "rows before 2024-02-01: .* one class", "no rows", "both classes"]
    for window, reason in zip(result.windows[:4], reasons, strict=True):
        assert window.verdict == "uncertain" and not any(window.metrics.values())
        assert pd.Series(window.reasons).str.contains(reason).any()
    assert {"windows_without_figures", "short_last_window"} <= {each.code for each in result.warnings}
    assert "It has no rows." in result._repr_html_()
    with pytest.raises(InputError, match="Among the rows before 2024-02-01"):
        run(table, {"from": "2024-02-01", "to": "2024-03-01"}, truth=None)
