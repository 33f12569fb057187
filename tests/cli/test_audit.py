"""`corrpipe audit`, and runs with `backend: none`."""

import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from corrpipe.errors import InputError
from corrpipe.spec.plan import make_plan
from corrpipe.spec.settings import load_settings

AUDIT = ("audit", "week1.csv", "--label", "judge")


@pytest.fixture
def judged(project, repo):
    runpy.run_path(repo / "examples/judged.py")
    return pd.read_csv("week1.csv")


def test_the_gate_needs_the_whole_interval_of_a_lead(cli, judged):
    audit = (*AUDIT, "--checked", "human", "--random", "--by", "system", "--pair", "question", "--set")
    cli(*audit, "require.difference={of: B, over: A, min: 0}", "--out", "week1")
    page = Path("week1/report.html").read_text()
    assert "B leads A" in page and not re.search(r"(?<!noise )model|threshold|AUC", page)
    failed = cli(*audit, "require.difference={of: B, over: A, min: 0.2}", status=3)
    assert "B over A" in failed.err and "registered" not in failed.err


def test_the_printed_command_leads_from_nothing_to_verified(cli, judged, last_run):
    judged.drop(columns="human").assign(answer="some words").to_csv("week1.csv", index=False)
    for sheet in ("review.csv", "review-2.csv"):
        checks = ("--set", "data.verified=review.csv") * Path("review.csv").exists()
        out = cli(*AUDIT, *checks).out
        cli(*shlex.split(re.search("^ +corrpipe (.*)", out, re.M)[1]))
        drawn = pd.read_csv(sheet)
        assert {"answer", "system"} < set(drawn) and "judge" not in drawn
        drawn.assign(verified=np.where(drawn.row % 5, judged.judge[drawn.row], "fail")).to_csv(
            sheet, index=False
        )
    assert "Verdict: verified." in out
    logged = last_run().data
    assert logged.tags["corrpipe.kind"] == "audit" and "threshold" not in logged.metrics
    assert logged.metrics["prior_observed"] == pytest.approx((judged.judge == "pass").mean())
    assert logged.metrics["prior_low"] < 0.8 * logged.metrics["prior_observed"] < logged.metrics["prior_high"]
    cli("predict", "latest", "customers.csv", "--out", "scores.csv")  # The latest run that has a model.


def test_latest_warns_of_another_judges_rates_and_compare_lists_the_audits(cli, judged):
    judged.assign(other=judged.judge).to_csv("week1.csv", index=False)
    first = cli(*AUDIT, "--checked", "human", "--random", "--json").json
    second = cli(*AUDIT, "--rates-from", "latest", "--json").json
    third = cli("audit", "week1.csv", "--label", "other", "--rates-from", "latest", "--json").json
    codes = [[each["code"] for each in result["warnings"]] for result in (second, third)]
    assert ["rates_of_other_labels" in each for each in codes] == [False, True]
    assert third["rates_from"]["run_id"] == first["run_id"]
    out = cli("compare").out
    assert out.index("other in week1.csv") < out.index(first["run_id"][:8])
    assert f"{first['noise']['prior']['value']:.1%}" in out


def test_other_columns_move_no_figure(cli, judged):
    checks = ("--checked", "human", "--random", "--json")
    plain = cli(*AUDIT, *checks).json
    judged.assign(leak=judged.judge == "pass")[["judge", "human", "leak"]].to_csv("week1.csv", index=False)
    assert cli(*AUDIT, *checks).json["noise"] == plain["noise"]
    assert plain["model_uri"] is None and not any(plain["metrics"].values())


def test_the_flags_are_keys(cli, judged):
    judged.assign(**{"ok, or not?": judged.judge, "second": judged.judge[::-1].array, "part": 1}).to_csv(
        "t.csv"
    )
    checks = ("--random", "within_label", "--checked", "human", "--by", "system", "--json")
    params = cli("audit", *checks, "t.csv", "--label", "ok, or not?", "--pair", "question,part").json[
        "params"
    ]
    assert (params["noise"], params["backend"], params["data.pair"]) == ("ccn", "none", ["question", "part"])
    assert params["data.verified.random"] == "within_label"
    assert cli("audit", "t.csv", "--label", "judge,second", "--json").json["params"]["noise"] == "labellers"
    assert "--checked" in cli(*AUDIT, "--random", status=2).err
    assert "corrpipe run" in cli(*AUDIT, "--set", "backend=logistic", status=2).err


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("data.test", "test.csv"),
        ("data.text", {"columns": "body", "model": "default"}),
        ("estimator", "quantile"),
        ("measure", "f1"),
        ("tracking.register", "judge"),
        ("require.auc_low", 0.9),
        ("require.beats", "models:/judge@champion"),
    ],
)
def test_a_key_that_needs_a_model_is_refused(key, value):
    values = {"data": {"path": "t.csv", "label": "judge"}, "noise": "ccn", "backend": "none"}
    with pytest.raises(InputError, match=f"{key}.* needs a model"):
        make_plan(load_settings(values, {key: value}))


def test_a_table_of_labels_alone_is_sent_to_the_audit(cli, project):
    pd.read_csv("customers.csv")[["churned"]].to_csv("labels.csv", index=False)
    alone = ("run", "--set", "data={path: labels.csv, label: churned}")
    for noise in ("ccn", "labellers"):
        assert "corrpipe audit" in cli(*alone, "--set", f"noise={noise}", status=2).err
    none = (*alone, "--set", "backend=none")
    assert "A sweep ranks models" in cli(*none, "--set", "sweep.grid.seed=[0, 1]", status=2).err
    assert cli(*none, "--json").json["verdict"] == "uncertain"
