"""The noise model `selected` in a pipeline."""

from pathlib import Path

import pandas as pd
import pytest

from tests.learning.test_selected import months


@pytest.fixture
def table(cli, project):
    table = months().drop(columns=["planned", "both"])
    table["outcome"] = table.outcome.map({1: "yes", 0: "no"})
    table.to_csv("claims.csv", index=False)
    Path("pipeline.yaml").unlink()
    roles = ("--set", "data.truth=truth", "--set", "backend=logistic")
    cli("init", "claims.csv", "--label", "outcome", *roles)
    return table


def test_a_run_is_short_and_its_table_can_be_cleaned_and_reviewed(cli, table):
    said = cli(
        "run", "--set", "data.test={where: {month: 1}}", "--set", "data.subgroups=[month]", "--out", "o"
    )
    assert "the alerts miss" in said.out and len(said.out.splitlines()) <= 20
    page = Path("o/report.html").read_text()
    assert "the alerts miss" in page and page.count("<td>Precision") == 2  # Test and training rows.

    cli("clean", "latest", "--out", "clean.csv")
    clean, known = pd.read_csv("clean.csv"), table.outcome.notna()
    assert clean.clean_label[known].equals(table.outcome[known]) and set(clean.clean_source[known]) == {
        "checked"
    }
    filled = clean[~known & (table.month == 0)]
    assert (
        set(filled.clean_source) == {"inferred"}
        and ((filled.clean_label == "yes") == filled.truth).mean() > 0.9
    )
    assert clean.clean_label[~known & (table.month == 1)].isna().all()


def test_test_rows_that_nobody_investigated_wait_for_a_review(cli, table):
    table.loc[table.month == 1, ["outcome", "chance"]] = None
    table.drop(columns="truth").to_csv("claims.csv", index=False)
    run = ("run", "--json", "--set", "data.truth=null", "--set", "data.test={where: {month: 1}}")
    result = cli(*run, "--set", "require.test_verdict=verified", status=3).json
    assert result["verdict"] == "verified" and "No row was investigated" in result["test"]["reasons"][0]

    cli("review", "latest", "--test", "--rows", 200, "--out", "sheet.csv")
    sheet = pd.read_csv("sheet.csv")
    assert "chance" not in sheet
    sheet.assign(verified=table.truth[sheet.row].to_numpy()).to_csv("sheet.csv", index=False)
    test = cli(*run, "--set", "data.verified=sheet.csv").json["test"]
    assert test["verdict"] == "verified" and test["metrics"]["auc"]["low"] > 0.7


@pytest.mark.parametrize("key", ["inject={rho_pos: 0.1}", "data.blank=skip", "compute.dask=local"])
def test_what_has_no_meaning_is_refused(cli, project, key):
    assert "does not apply to selected" in cli("run", "--set", "noise=selected", "--set", key, status=2).err
