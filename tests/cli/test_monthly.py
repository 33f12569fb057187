"""Capacity, promotion, reasons, and other people's models."""

import json
import re
import runpy
import shlex
import sys
from pathlib import Path

import lightgbm
import mlflow.lightgbm
import mlflow.sklearn
import numpy as np
import pandas as pd
import pytest
from mlflow.models import infer_signature
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import corrpipe
from corrpipe.learning.reasons import contributions

PROMOTING = (
    "--set",
    "tracking={register: churn, alias: champion}",
    "--set",
    "require.beats=models:/churn@champion",
)

LATE_REPORTS = """\
data: {path: claims.csv, label: fraud, id: claim_id, time: opened_at, test: {from: 2024-11-01}}
noise: {name: pu_delayed, reported: reported_at}
measure: {name: recall_at_capacity, share: 0.1}
require: {beats: "models:/fraud@champion"}
tracking: {register: fraud, alias: champion}
"""


def codes(result):
    return {each["code"] for each in result["warnings"]}


def test_late_reports_of_a_new_scheme_win_the_promotion(cli, project, repo, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["claims.py", "2025-03-01"])
    world = runpy.run_path(repo / "examples/claims.py")
    is_told = (world["staged"] | world["repeated"]) & world["is_due"]
    told = world["reported"].strftime("%Y-%m-%d").where(is_told)
    world["claims"].assign(reported_at=told, fraud=is_told).to_csv("claims.csv", index=False)
    Path("pipeline.yaml").write_text(LATE_REPORTS)
    assert "There is no models:/fraud@champion yet" in cli("run").err
    late = cli("run", "--set", "data.test.from=2025-01-01", "--out", "late")
    assert "beats models:/fraud/1" in " ".join(late.out.split()) and "was trained" not in late.err
    assert "The labels over time" in Path("late/report.html").read_text()


def test_only_a_clearly_better_model_is_promoted(cli, project, customers, client):
    customers(900, 1).to_csv("test.csv", index=False)
    run = (
        "run",
        "--json",
        *PROMOTING,
        "--set",
        "data.test=test.csv",
        "--set",
        "noise={name: ccn, rho_pos: 0.15, rho_neg: 0.15}",
    )
    first = cli(*run, "--set", "data.ignore=spend").json
    assert first["champion"]["model"] is None and "no_champion" in codes(first)
    second = cli(*run).json
    assert second["champion"]["model"] == "models:/churn/1" and second["champion"]["gain"]["low"] > 0.2
    assert second["champion"]["metrics"]["err"]["value"] == first["test"]["metrics"]["err"]["value"]
    same = cli(*run, status=3)
    assert (
        "cannot be shown to beat models:/churn/2" in same.err and same.json["champion"]["gain"]["high"] == 0
    )
    assert "is worse than" in cli(*run, "--set", "data.ignore=spend", status=3).err
    assert int(client.get_model_version_by_alias("churn", "champion").version) == 2
    tags = client.get_run(same.json["run_id"]).data.tags
    assert tags["require"] == "failed" and tags["mlflow.note.content"].startswith("A requirement failed")

    customers(900, 1).assign(churned=lambda t: t.y_true.map({0: "no", 1: "yes"})).to_csv(
        "test.csv", index=False
    )
    assert "the test verdict is uncertain" not in cli(*run, status=3).err  # Equal models, at any rates.


@pytest.mark.parametrize("roles", [(), ("--set", "data.id=null", "--set", "data.ignore=customer_id")])
def test_a_champion_that_was_trained_on_the_test_rows_is_named(cli, project, roles):
    table = pd.read_csv("customers.csv", dtype=str)
    table["spend"] += table.index.astype(str)
    table.to_csv("customers.csv", index=False)
    cli("run", *PROMOTING[:2], *roles)
    table[:400].to_csv("train.csv", index=False)
    table[400:].assign(customer_id=lambda rows: "00" + rows.customer_id).to_csv("test.csv", index=False)
    judged = cli("evaluate", "train.csv", "--label", "churned", "--model", "models:/churn/1", *roles)
    assert "models:/churn/1 was trained on about 400 of these 400 rows" in judged.err
    split = ("--set", "data.path=train.csv", "--set", "data.test=test.csv")
    assert "trained on about 200 of the 200 test rows" in cli("run", *PROMOTING, *roles, *split, status=3).err


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ((), "require.beats needs held-out rows"),
        (("data.test={where: {plan: pro}}", "require.beats=out/model"), "should name a registered model"),
        (("data.test={where: {plan: pro}}", "require.beats=models:/churn/7"), "was not found"),
    ],
)
def test_a_champion_that_cannot_be_compared_is_refused(cli, project, changes, said):
    assert said in cli("run", *PROMOTING, *(x for each in changes for x in ("--set", each)), status=2).err


def test_recall_at_capacity_is_that_of_the_top_rows_whatever_the_threshold():
    luck = np.random.default_rng(0)
    truth = luck.random(40_000) < 0.1
    scores, labels = luck.normal(2.0 * truth), truth & (luck.random(40_000) < 0.6)
    true = truth[np.argsort(-scores)[:2_000]].sum() / truth.sum()
    noise, measure = {"name": "pu_censoring", "rho_pos": 0.4}, {"name": "recall_at_capacity", "share": 0.05}
    best, fixed = (
        corrpipe.evaluate(labels, scores, noise, at, measure=measure, truth=truth) for at in (None, 0.0)
    )
    assert 0.045 < (scores >= best.threshold).mean() <= 0.05
    for result in (best, fixed):
        figure = result.metrics["recall_at_capacity"]
        assert figure.low < true < figure.high < figure.low + 0.06
        assert figure.true == pytest.approx(true, abs=0.003)


def test_the_top_rows_are_those_of_the_whole_output_with_the_same_reasons(
    cli, project, customers, monkeypatch
):
    monkeypatch.setattr("corrpipe.tables.formats.parquet._BATCH_CELLS", 1)
    customers(3_500, 2).to_parquet("new.parquet")
    cli("predict", "latest", "new.parquet", "--out", "all.parquet", "--explain", 5)
    cli("predict", "latest", "new.parquet", "--out", "top.parquet", "--explain", 5, "--top", 60)
    every, top = pd.read_parquet("all.parquet"), pd.read_parquet("top.parquet")
    pd.testing.assert_frame_equal(top, every.loc[top.row].reset_index(drop=True))
    assert top.score.tolist() == sorted(every.score, reverse=True)[:60]
    assert top.reason_1.tolist() == [f"spend = {x:g}" for x in pd.read_parquet("new.parquet").spend[top.row]]
    assert every.reason_4.isna().all()


def test_either_of_two_sufficient_causes_is_a_reason_and_text_is_one_too():
    luck = np.random.default_rng(0)
    table = pd.DataFrame(luck.normal(size=(1_500, 3)), columns=list("abc"))
    table["note"] = luck.choice(["all is well here", "urgent wire transfer"], 1_500, p=[0.9, 0.1])
    labels = (table.a > 1.3) | (table.b > 1.3) | table.note.str.startswith("urgent")
    model = corrpipe.CorruptedLabelClassifier(backend="lightgbm", text="note").fit(table, labels)._trained
    rows = pd.DataFrame(
        {"a": [2, 0], "b": [2, 0], "c": [2, 0], "note": ["all is well here", "urgent wire transfer"]}
    )
    both, text = contributions(model, rows)
    assert min(both[:2]) > 5 * abs(both[2]) and text.argmax() == 3


@pytest.mark.parametrize("signed", [True, False])
def test_any_mlflow_model_is_judged_by_its_probabilities(cli, project, client, signed):
    table = pd.read_csv("customers.csv").drop(columns="plan")
    inputs = table[["visits", "spend"] if signed else ["spend", "visits"]].astype(float)
    # The positive class sorts first.
    table["churned"] = table.churned.map({"yes": "gone", "no": "stayed"})
    theirs = LogisticRegression().fit(inputs, table.churned)
    signature = infer_signature(inputs) if signed else False
    mlflow.sklearn.save_model(
        theirs, "theirs", signature=signature, pip_requirements=[], serialization_format="cloudpickle"
    )
    table.to_csv("table.csv", index=False)
    table.assign(own=theirs.predict_proba(inputs)[:, 0]).to_csv("scored.csv", index=False)
    client.create_registered_model("theirs")
    client.create_model_version("theirs", (project / "theirs").as_uri())

    common = ("--label", "churned", "--json", "--noise", "{name: ccn, rho_pos: 0.15, rho_neg: 0.15}")
    common += ("--set", "data.positive=gone", "--set", "data.id=customer_id", "--set", "data.ignore=y_true")
    by_column = cli("evaluate", "scored.csv", "--score", "own", *common).json
    by_model = cli("evaluate", "table.csv", "--model", "models:/theirs/1", *common).json
    assert by_model["metrics"]["auc"] == pytest.approx(by_column["metrics"]["auc"])
    cli("review", "latest", "--rows", 50, "--out", "review.csv")
    refusal = cli("predict", "models:/theirs/1", "table.csv", "--out", "x.csv", status=2).err
    assert (
        "models:/theirs/1 is an MLflow model (mlflow.sklearn)" in refusal and "corrpipe evaluate" in refusal
    )


def test_our_own_models_compare_and_load_by_their_uris(cli, project):
    cli("run", *PROMOTING[:2], "--set", "data.ignore=spend")
    rivals = ("--model", "models:/churn@champion", "--model", "out/model", "--set", "data.ignore=y_true")
    assert (
        cli("evaluate", "customers.csv", "--label", "churned", *rivals, "--json").json["comparison"]["better"]
        == "out/model"
    )
    assert corrpipe.load("models:/churn@champion").encoder.columns == ["visits", "plan"]
    with pytest.raises(corrpipe.InputError, match="was not found"):
        corrpipe.load("models:/churn@nobody")
    with pytest.raises(corrpipe.InputError, match="write models:/churn@champion"):
        corrpipe.load("models:/churn/champion")


def test_printed_commands_work_from_another_folder(cli, project, monkeypatch):
    Path("pipeline.yaml").rename("my churn.yaml")
    monkeypatch.chdir(project.parent)
    first = cli("run", "project/my churn.yaml", "--details")
    cli("run", "project/my churn.yaml", "--set", "data.ignore=visits")
    command = re.search(r"corrpipe (review .*)", first.out)[1]
    stored = next(project.glob(f"mlruns/runs/{command.split()[1]}*/*/result.json")).read_text()
    assert command.split(maxsplit=2)[2] in stored
    assert command.split()[1] in first.out.partition("Run ")[2]
    cli(*shlex.split(command))
    assert "visits" in pd.read_csv("review.csv")
    option = shlex.split(re.search(r"corrpipe ui(.*)", first.out)[1])
    assert len(cli("compare", "--json", *option).json["runs"]) == 3


def test_a_model_no_better_than_a_constant_answer_says_so(cli, project):
    table = pd.read_csv("customers.csv")
    table.assign(churned=np.random.default_rng(0).random(600) < 0.2).drop(columns="y_true").to_csv(
        "t.csv", index=False
    )
    changes = (
        "--set",
        "data={path: t.csv, label: churned, id: customer_id}",
        "--set",
        "noise={name: ccn, rho_pos: 0, rho_neg: 0}",
    )
    assert "the model may be no better" in " ".join(cli("run", *changes).out.split())
    assert json.loads(Path("out/result.json").read_text())["baseline"]["low"] > 0.2
    assert "customers.csv · noise model ccn" in Path("out/report.html").read_text()


def register(client, flavour, model, inputs, **options):
    flavour.save_model(
        model,
        "theirs",
        signature=inputs is not None and infer_signature(inputs),
        pip_requirements=[],
        **options,
    )
    client.create_registered_model("churn")
    client.create_model_version("churn", Path("theirs").resolve().as_uri())
    client.set_registered_model_alias("churn", "champion", "1")


def test_a_worse_model_does_not_win_by_the_champions_threshold_or_by_a_slip(cli, project, customers, client):
    for name, seed in (("customers.csv", 0), ("test.csv", 1)):
        table = customers(2_000, seed)
        table.assign(blurred=table.spend + np.random.default_rng(seed).normal(0, 3, 2_000)).to_csv(
            name, index=False
        )
    timid = LogisticRegression(class_weight={"no": 30, "yes": 1}).fit(table[["spend"]], table.churned)
    register(client, mlflow.sklearn, timid, table[["spend"]], serialization_format="cloudpickle")
    changes = ("data.test=test.csv", "data.ignore=spend", "noise={name: ccn, rho_pos: 0.15, rho_neg: 0.15}")
    run = ("run", *PROMOTING, *(part for each in changes for part in ("--set", each)))
    assert "is worse than models:/churn/1" in cli(*run, status=3).err
    assert (
        "but there is models:/churn@champion"
        in cli(*run, "--set", "require.beats=models:/churn@champoin", status=2).err
    )


@pytest.mark.parametrize("signed", [True, False])
def test_a_booster_gets_its_own_columns_and_categories(cli, project, client, signed):
    table = pd.read_csv("customers.csv")
    inputs = table[["plan", "visits", "spend"]]
    data = lightgbm.Dataset(inputs.astype({"plan": "category"}), table.y_true)
    booster = lightgbm.train({"objective": "binary", "verbosity": -1}, data, 5)
    register(client, mlflow.lightgbm, booster, inputs if signed else None)
    result = cli(
        "evaluate",
        "customers.csv",
        "--label",
        "churned",
        "--model",
        "theirs",
        "--json",
        "--set",
        "data.truth=y_true",
    )
    assert result.json["metrics"]["auc"]["true"] > 0.99
    assert "columns_by_position" not in [each["code"] for each in result.json["warnings"]]


def test_a_model_that_gets_its_columns_by_position_is_warned_of(cli, project, client):
    table = pd.read_csv("customers.csv")
    theirs = LogisticRegression().fit(table[["spend", "visits"]].to_numpy(), table.churned)
    register(client, mlflow.sklearn, theirs, None, serialization_format="cloudpickle")
    roles = (
        "--set",
        "data.id=customer_id",
        "--set",
        "data.ignore=[plan, y_true]",
        "--set",
        "data.truth=null",
    )
    judged = cli("evaluate", "customers.csv", "--label", "churned", "--model", "theirs", "--json", *roles)
    table.to_csv("test.csv", index=False)
    noise = ("--set", "noise={name: ccn, rho_pos: 0.15, rho_neg: 0.15}", "--set", "data.test=test.csv")
    challenged = cli("run", "--json", *PROMOTING, *roles, *noise, status=3)
    for result in (judged.json, challenged.json):
        (said,) = [each["message"] for each in result["warnings"] if each["code"] == "columns_by_position"]
        assert "by position: 'spend', 'visits'" in said


@pytest.mark.parametrize("codes", [("2024-03", "2024-04"), ("1.10", "2.50")])
def test_a_models_strings_are_as_the_file_spells_them(cli, project, client, codes):
    table = pd.read_csv("customers.csv").assign(code=lambda rows: np.take(codes, rows.y_true))
    table.to_csv("customers.csv", index=False)
    theirs = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression())
    theirs.fit(table[["code"]], table.y_true)
    register(client, mlflow.sklearn, theirs, table[["code"]], serialization_format="cloudpickle")
    judge = ("evaluate", "customers.csv", "--label", "churned", "--model", "theirs", "--json")
    assert cli(*judge, "--set", "data.truth=y_true").json["metrics"]["auc"]["true"] == 1
    split = ("--set", "data.test={where: {plan: pro}}")
    assert cli("run", "--json", *PROMOTING, *split, status=3).json["champion"]["metrics"]["auc"]["true"] == 1


def test_what_a_champion_cannot_read_is_said_in_its_name(cli, project, customers):
    cli("run", *PROMOTING[:2])
    customers(900, 1).assign(plan="family").to_csv("test.csv", index=False)
    said = cli("run", *PROMOTING, "--set", "data.test=test.csv", status=3)
    assert "For models:/churn/1: Unseen categories were taken as missing: 900 rows" in " ".join(
        said.err.split()
    )
    assert "of the training rows" in " ".join(said.out.split())
