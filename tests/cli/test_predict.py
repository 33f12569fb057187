import json
import os
import resource
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import corrpipe

OUTPUT = ["row", "customer_id", "score", "probability", "prediction"]


@pytest.fixture
def new(project, customers):
    table = customers(40, seed=0).drop(columns="churned")
    table.to_csv(project / "new.csv", index=False)
    return table


def scores(path="scores.csv"):
    return pd.read_csv(path, dtype={"customer_id": str})


def test_every_name_for_a_model_gives_the_librarys_scores(cli, project, new):
    run_id = json.loads((project / "out" / "result.json").read_text())["run_id"]
    expected = corrpipe.load("out/model").predict(new)
    assert (expected["prediction"] == new["y_true"]).mean() > 0.9
    for model in ("latest", run_id, run_id[:6], "out/model", f"runs:/{run_id}/model"):
        cli("predict", model, "new.csv", "--out", "scores.csv")
        found = scores()
        assert list(found) == OUTPUT
        assert found["row"].tolist() == list(range(40))
        assert found["customer_id"].tolist() == new["customer_id"].tolist()
        np.testing.assert_allclose(found[OUTPUT[2:]], expected, rtol=1e-6)


def test_columns_are_kept_as_they_were(cli, new):
    extra = {"score": "007", "a,b": "x", "note": "=1+1"}
    new.assign(**extra).iloc[:, ::-1].rename(columns={"spend": "Spend "}).to_csv(
        "new.csv", sep=";", index=False
    )
    cli("predict", "latest", "new.csv", "--out", "scores.csv", "--keep", "score, note,plan", "--keep", "a,b")
    found = pd.read_csv("scores.csv", dtype=str)
    assert list(found) == [*OUTPUT, "score_input", "note", "plan", "a,b"]
    assert found.iloc[0, 5:].tolist() == ["007", "'=1+1", new["plan"][0], "x"]


@pytest.mark.parametrize("threads", [1, 2])
def test_batches_add_up(cli, new, monkeypatch, threads):
    monkeypatch.setattr("corrpipe.tables.formats.parquet._BATCH_CELLS", 1)
    table = pd.concat([new.assign(plan=["gold"] + ["plus"] * 39)] * 60, ignore_index=True)
    table.drop(columns="customer_id").to_parquet("new.parquet")
    done = cli(
        "predict", "latest", "new.parquet", "--out", "scores.parquet", "--set", f"compute.threads={threads}"
    )
    unseen, shifted = [line for line in done.err.splitlines() if line.startswith("Warning")]
    assert "60 rows" in unseen
    assert "'plan' has 'plus' in 100%" in shifted
    found = pd.read_parquet("scores.parquet")
    assert found.pop("row").tolist() == list(range(2400))
    np.testing.assert_allclose(found, corrpipe.load("out/model").predict_noting(table)[0], rtol=1e-6)


def test_a_sorted_table_is_judged_whole(cli, customers, project, monkeypatch):
    monkeypatch.setattr("corrpipe.tables.formats.parquet._BATCH_CELLS", 1)
    table = customers(3000, seed=1).sort_values("spend")
    table.assign(visits=table["visits"] * 100).to_parquet("new.parquet")
    said = cli("predict", "latest", "new.parquet", "--out", "scores.csv").err
    assert said.count("Warning") == 1
    assert "another scale" in said
    assert "'visits'" in said
    assert "'spend'" not in said


def test_a_table_without_rows_gives_a_header(cli, new):
    new.head(0).to_csv("new.csv", index=False)
    cli("predict", "latest", "new.csv", "--out", "scores.csv")
    assert (list(scores()), len(scores())) == (OUTPUT, 0)


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["latest", "part.csv", "--out", "s.csv"], "'spend'"),
        (["latest", "part.csv", "--out", "s.csv", "--set", "compute.threads=2"], "'spend'"),
        (["latest", "neww.csv", "--out", "s.csv"], "Did you mean 'new.csv'"),
        (["latest", "new.csv", "--out", "s.csv", "--keep", "y_tru"], "Did you mean 'y_true'"),
        (["latest", "new.csv", "--out", "./new.csv"], "overwrite the input"),
        (["latest", "new.csv", "--out", "s.doc"], "which format"),
        (["latest", "new.csv", "--out", "s.csv", "--set", "seed=1"], "data.read and compute"),
        (["out/modle", "new.csv", "--out", "s.csv"], "no model folder"),
    ],
)
def test_wrong_input_writes_nothing(cli, new, arguments, says):
    new.drop(columns="spend").to_csv("part.csv", index=False)
    before = {entry.name: entry.stat().st_size for entry in os.scandir()}
    assert says in cli("predict", *arguments, status=2).err
    assert {entry.name: entry.stat().st_size for entry in os.scandir()} == before


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("predict out/model customers.csv --out scores.xlsx", 8_000),
        ("review latest --rows 300 --out a.xlsx", 8_000),
    ],
)
def test_a_full_disk_gives_one_message(project, command, limit):
    def shrink():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))

    arguments = [sys.executable, "-B", "-m", "corrpipe", *command.split()]
    done = subprocess.run(arguments, capture_output=True, text=True, preexec_fn=shrink)
    assert done.stderr.count("\n") == 1 and "the disk is full" in done.stderr, done.stderr
