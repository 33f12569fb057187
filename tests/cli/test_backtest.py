"""A backtest through the commands: its outputs, the review loop, a sweep, and the cluster's refusal."""

import numpy as np
import pandas as pd
import pytest

from corrpipe.data import sources

BACKTEST = ["--set=data.time=step", "--set=data.test={from: 4, to: 6, every: 1}", "--set=data.id=null"]
BACKTEST += ["--set=data.ignore=customer_id"]


@pytest.fixture
def table(project, customers):
    table = customers(1400).assign(step=np.arange(1400) % 7)
    table.to_csv("customers.csv", index=False)
    return table


def test_it_is_read_once_shown_logged_reviewed_and_cleaned(
    cli, table, project, client, last_run, monkeypatch
):
    reads, read = [], sources.read_table
    monkeypatch.setattr(sources, "read_table", lambda *args, **how: reads.append(1) or read(*args, **how))
    said = " ".join(cli("run", *BACKTEST, "--out", "out").out.split())
    assert "backtest of 2 windows from 4, the error rate lies between" in said
    assert len(reads) == 1
    assert "on each window" in (project / "out/report.html").read_text()

    for name, how in (("train.csv", []), ("test.csv", ["--test"])):
        cli("review", "latest", "--rows", 200 if not how else 60, "--out", name, *how)
        sheet = pd.read_csv(name)
        assert set(table.step[sheet.row]) == ({5} if how else {0, 1, 2, 3, 4})
        sheet.assign(verified=table.y_true[sheet.row].to_numpy()).to_csv(name, index=False)
    sheets = "--set=data.verified=[train.csv, test.csv]"
    result = cli("run", *BACKTEST, sheets, "--set=require.test_auc=0.7", "--json").json
    windows = result["windows"]
    assert [(each["from"], each["to"], each["verdict"]) for each in windows] == [
        (4, 5, "verified"),
        (5, 6, "verified"),
    ]
    assert windows[-1]["metrics"] == result["test"]["metrics"]
    logged = client.get_metric_history(last_run().info.run_id, "window_auc")
    assert {each.step: each.value for each in logged} == {
        at: each["metrics"]["auc"]["value"] for at, each in enumerate(windows)
    }

    cli("clean", "latest", "--out", "clean.csv")
    later = pd.read_csv("clean.csv").query("step == 6")
    assert len(later) == 200 and later.clean_label.equals(later.churned)


def test_every_trial_of_a_sweep_has_its_windows(cli, table):
    sweep = cli("run", *BACKTEST, "--set=sweep.grid.measure=[err, f1]", "--json").json
    assert [[each["from"] for each in trial["windows"]] for trial in sweep["trials"]] == [[4, 5]] * 2


def test_the_champion_is_met_on_the_last_window_alone(cli, table):
    cli(
        "run", *BACKTEST, "--set=data.ignore=[customer_id, spend]", "--set=tracking={register: m, alias: old}"
    )
    beats = "--set=require.beats=models:/m@old", "--json"
    result = cli("run", *BACKTEST, *beats).json
    table[table.step < 6].to_csv("customers.csv", index=False)
    alone = cli("run", *BACKTEST, "--set=data.test={from: 5}", *beats).json
    assert result["champion"] == alone["champion"] and len(result["windows"]) == 2


def test_a_cluster_refuses_it(cli, table):
    table.to_parquet("t.parquet")
    said = cli("run", *BACKTEST, "--set=data.path=t.parquet", "--set=compute.dask=local", status=2)
    assert "backtest" in said.err
