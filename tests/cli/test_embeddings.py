"""A table with an embedding, from `init` to `clean`."""

import json

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import corrpipe


@pytest.fixture
def table(customers):
    """Only the embedding tells the class. Some rows have none."""
    table = customers(400).drop(columns="spend")
    numbers = np.random.default_rng(1).normal(size=(400, 24)) + 1.2 * table[["y_true"]].to_numpy()
    return table.assign(vector=[None if at % 50 == 9 else row for at, row in enumerate(numbers.astype("f4"))])


def test_an_embedding_is_one_column_in_every_command(cli, table, tmp_path, monkeypatch):
    from mlflow import pyfunc

    monkeypatch.chdir(tmp_path)
    table.drop(columns="y_true").to_parquet("t.parquet")
    table.to_json("t.jsonl", orient="records", lines=True)
    cli("init", "t.parquet", "--label", "churned", "--set", "backend=logistic")
    importance = cli("run", "--out", "out", "--json").json["importance"]
    assert importance.keys() == {"vector", "visits", "plan"}
    assert importance["vector"] > 0.8

    cli("predict", "latest", "t.parquet", "--keep", "vector", "--explain", 1, "--out", "p.csv")
    scores = pd.read_csv("p.csv")
    assert scores["reason_1"][scores["prediction"] == 1].mode()[0] == "vector = [24 numbers]"
    assert np.array_equal(np.float32(json.loads(scores["vector"][0])), table["vector"][0])
    cli("predict", "latest", "t.jsonl", "--out", "q.csv")
    np.testing.assert_allclose(pd.read_csv("q.csv")["score"], scores["score"], atol=1e-5)
    served = pyfunc.load_model("out/model")
    np.testing.assert_allclose(served.predict(table[:12])["score"], scores["score"][:12], atol=1e-5)
    np.testing.assert_allclose(served.predict(served.input_example)["score"], scores["score"][:3], atol=1e-5)

    moved = table.assign(vector=table["vector"].map(np.negative, na_action="ignore"))
    batch = corrpipe.monitor(corrpipe.load("out/model"), moved).batch
    assert [each.column for each in batch.moved] == ["vector"]

    cli("review", "latest", "--rows", 100, "--out", "sheet.csv")
    assert list(pd.read_csv("sheet.csv")) == ["row", "customer_id", "visits", "plan", "verified", "ticket"]
    cli("clean", "latest", "--out", "clean.parquet")
    assert pq.read_table("clean.parquet")["vector"] == pq.read_table("t.parquet")["vector"]


def test_a_sheet_knows_its_table_by_the_numbers_in_the_lists(table):
    X, y = table[["vector"]], table["churned"]
    model = corrpipe.CorruptedLabelClassifier(backend="logistic").fit(X, y)
    sheet = model.review(rows=100)
    sheet["verified"] = table["y_true"].to_numpy()[sheet["row"]]
    as_lists = X.map(np.ndarray.tolist, na_action="ignore")
    assert model.fit(as_lists, y, verified=sheet).result_.checked.sampled == 100
    with pytest.raises(corrpipe.InputError, match="does not match"):
        model.fit(X.map(np.negative, na_action="ignore"), y, verified=sheet)


def test_a_leak_names_the_embedding_once(table):
    leaked = np.random.default_rng(0).normal(size=(400, 5)) + 20 * (table[["churned"]] == "yes").to_numpy()
    with pytest.warns(corrpipe.errors.CorrpipeWarning, match="by 'leak'[,:.] (?!')"):
        corrpipe.CorruptedLabelClassifier(backend="logistic").fit(
            table[["vector"]].assign(leak=list(leaked)), table["churned"]
        )
