"""The README and the walk-throughs run as written, and each interval that they show holds its truth."""

import json
from pathlib import Path

import pandas as pd
import pytest

import corrpipe
from tests.cli.walkthrough import checked, follow, intervals


@pytest.fixture
def walk(cli, repo, tmp_path, monkeypatch):
    """Follows a page in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return lambda page: follow(repo / page, cli)


def assert_holds(shown, *truths):
    """The output has one interval for each truth, in this order, and holds it. Shares are in percent."""
    for (low, high), truth in zip(intervals(shown), truths, strict=True):
        assert low <= truth <= high, shown


def true_errors(table, world):
    """The error of each model that was trained here, oldest first, on the script's table of new rows."""
    models = sorted(Path().glob("mlruns/runs/*/artifacts/model"), key=lambda each: each.stat().st_mtime)
    rows, truth = pd.read_csv(table), world["truth"][world["ROWS"] :]
    return [100 * (corrpipe.load(each).predict(rows).prediction != truth).mean() for each in models]


def test_the_readme(walk):
    (shown,), world = walk("README.md")
    assert_holds(shown, 20, 5, 30, *true_errors("new_customers.csv", world))


def test_cleaning_a_table(walk):
    (*summaries, _), world = walk("docs/clean.md")
    for shown, error in zip(summaries, true_errors("new_customers.csv", world), strict=True):
        assert_holds(shown, 20, 5, 30, error)
    table, truth = pd.read_csv("clean.csv"), world["truth"][: world["ROWS"]]
    before, after = (((table[name] == "churned") != truth).sum() for name in ("status", "clean_label"))
    assert after < before / 2


def test_learning_from_positives(walk):
    (estimated, uncertain, verified), world = walk("docs/positives.md")
    errors = true_errors("new_patients.csv", world)
    hidden = (world["truth"][: world["ROWS"]] & pd.read_csv("patients.csv").diagnosed.isna()).sum()
    assert_holds(estimated, 40, 20, hidden, errors[0])
    assert_holds(uncertain, 40, 20, errors[1], 20)
    assert_holds(verified, 40, 0, 20, hidden, errors[2])
    assert world["truth"][pd.read_csv("found/suspects.csv").row[:200]].mean() > 0.9


def test_auditing_a_judge(walk):
    def false_alarms(a, b):
        return (35 * (100 - a) + 10 * (100 - b)) / (200 - a - b)

    def accuracy(a, b):
        return 100 - (4 * (a + b) + false_alarms(a, b) * (200 - a - b)) / 200

    (first, second), _ = walk("docs/audit.md")
    assert_holds(first, 65, 4, false_alarms(60, 70), accuracy(60, 70), 10, 70, 60)
    assert_holds(second, 70, 4, false_alarms(60, 80), accuracy(60, 80), 20)
    assert len(pd.read_csv("review.csv")) == 300


def test_the_monthly_job(walk):
    (trained, monitored, retrained), world = walk("docs/monthly.md")
    claims = world["claims"].assign(fraud=world["staged"] | world["repeated"])

    def opened(start, end):
        return claims[claims.opened_at.between(f"2024-{start}", f"2024-{end}")]

    def recall_at_capacity(version, rows):
        scores = corrpipe.load(f"models:/fraud/{version}").predict(rows).score.to_numpy()
        return 100 * rows.fraud.iloc[(-scores).argsort()[: len(rows) // 10]].sum() / rows.fraud.sum()

    early = opened("01-01", "07-31")
    unreported = (early.fraud & ~(early.reported_at < "2024-10-01")).sum()
    assert_holds(trained, recall_at_capacity(1, opened("08-01", "09-30")), 25, 3.5, unreported)

    october, november = opened("10-01", "10-31"), opened("11-01", "11-30")
    fraud = october.fraud.to_numpy()
    flagged = corrpipe.load("models:/fraud/1").predict(october).prediction.to_numpy() == 1
    assert_holds(monitored, fraud.sum(), 100 * fraud[flagged].mean(), 100 * flagged[fraud].mean())
    drifted = Path("november/result.json").read_text()
    assert json.loads(drifted)["verdict"] == "uncertain" and "the move in 'earlier_claims'" in drifted
    is_flagged = corrpipe.load("models:/fraud/1").predict(november).prediction.to_numpy() == 1
    precision = json.loads(drifted)["metrics"]["precision"]
    assert precision["low"] <= november.fraud[is_flagged].mean() <= precision["high"]

    old, new = (recall_at_capacity(version, opened("12-01", "12-31")) for version in (1, 2))
    alerts = pd.read_csv("alerts-11.csv")
    missed = november.fraud & ~november.claim_id.isin(alerts.claim_id[:200])
    assert_holds(retrained, new, new - old, missed.sum(), 100 * november.fraud.mean())
    assert len(alerts) == 450 and alerts.reason_1[:40].str.match("(amount|policy_days) = ").all()
    champion = corrpipe.load("models:/fraud@champion")
    assert champion.predict(claims[world["repeated"]]).prediction.mean() > 0.8


SHOWN = """\
Model:   Of 5,000 rows, 4.6% (2.4% to 7.3%) are wrong.
         It beats models:/fraud/1.
Run 0ab33cdb.
"""


@pytest.mark.parametrize(
    ("old", "new"), [("0ab33cdb", "12345678"), ("4.6", "4.7"), ("wrong.\n         ", "wrong. ")]
)
def test_a_run_id_a_last_digit_or_a_line_break_may_differ(old, new, monkeypatch):
    monkeypatch.delenv("CORRPIPE_REWRITE", raising=False)
    assert checked(SHOWN, SHOWN.replace(old, new)) == SHOWN


@pytest.mark.parametrize(
    ("old", "new"),
    [("4.6", "4.9"), ("5,000", "6,000"), ("wrong", "right"), ("fraud/1", "fraud/2"), ("Run", "More.\nRun")],
)
def test_another_word_or_figure_fails_until_it_is_rewritten(old, new, monkeypatch):
    printed = SHOWN.replace(old, new)
    monkeypatch.delenv("CORRPIPE_REWRITE", raising=False)
    with pytest.raises(AssertionError, match="make walkthroughs"):
        checked(SHOWN, printed)
    monkeypatch.setenv("CORRPIPE_REWRITE", "1")
    assert checked(SHOWN, printed) == printed
