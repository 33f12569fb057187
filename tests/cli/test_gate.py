"""The gate decides when it can, and says what would settle it when it cannot."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

GATE = {"require": {"beats": "models:/m@champion"}, "tracking": {"register": "m", "alias": "champion"}}


def test_checked_test_rows_promote_the_model_that_checks_taught(cli, project, problem):
    data = problem(4500, 2, lambda X: 0.85 * (X[:, 1] > 0), lambda X: 0.5 * (X[:, 1] <= 0))
    frame = pd.DataFrame(data.X).add_prefix("x").assign(label=data.labels, id=np.arange(4500) + 7)
    frame[:3000].to_csv("train.csv", index=False)
    frame[3000:].to_csv("test.csv", index=False)
    pd.DataFrame({"row": range(300), "verified": data.truth[:300]}).to_csv("checks.csv", index=False)
    table = {"path": "train.csv", "test": "test.csv", "label": "label", "id": "id"}
    Path("pipeline.yaml").write_text(
        yaml.safe_dump({"data": table, "noise": "ccn", "backend": "logistic", **GATE})
    )
    cli("run")
    sheets = "data.verified=[{path: checks.csv, random: true}%s]"
    refused = cli("run", "--json", "--set", sheets % "", status=3)
    assert "its lead in err is" in refused.err
    assert (refused.json["verdict"], refused.json["test"]["verdict"]) == ("verified", "uncertain")

    command = re.search(r"`corrpipe (review .*?)`", refused.json["warnings"][-1]["message"])[1]
    assert refused.json["run_id"] in command
    cli(*shlex.split(command))
    sheet = pd.read_csv("test_review.csv")
    assert (sheet.id >= 3007).all()
    sheet.assign(verified=data.truth[sheet.id - 7]).to_csv("test_review.csv", index=False)
    settled = cli("run", "--json", "--set", sheets % ", test_review.csv").json
    assert (settled["champion"]["gain"]["source"], settled["test"]["checked"]) == ("verified", 150)
    assert (settled["metrics"], settled["checked"]) == (refused.json["metrics"], refused.json["checked"])


def claims_on(today, rows=13_000):
    """Fraud is reported late, and a second scheme starts in November."""
    luck = np.random.default_rng(0)
    opened = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(luck.integers(397, size=rows)), "D")
    staged = luck.random(rows) < 0.035
    repeated = ~staged & (luck.random(rows) < 0.035) & (opened >= "2024-11-01")
    reported = opened + pd.to_timedelta(luck.exponential(12, rows).round(), "D")
    is_known = (staged | repeated) & (luck.random(rows) < 0.75) & (reported < today)
    claims = {
        "opened_at": opened,
        "amount": np.exp(luck.normal(6.5 + 2.2 * staged, 0.55)).round(2),
        "policy_days": np.exp(luck.normal(6.3 - 2.6 * staged, 0.7)).round(),
        "earlier_claims": luck.poisson(0.4 + 9 * repeated),
        "reported_at": reported.where(is_known),
        "fraud": is_known,
    }
    return pd.DataFrame(claims)[opened < today]


def test_a_new_kind_of_fraud_does_not_block_the_model_that_learned_it(cli, project):
    pipeline = {
        "data": {"path": "claims.csv", "label": "fraud", "time": "opened_at"},
        "noise": {"name": "pu_delayed", "reported": "reported_at"},
        "measure": {"name": "recall_at_capacity", "share": 0.05},
    }
    Path("pipeline.yaml").write_text(yaml.safe_dump(pipeline | GATE))
    for today, first in (("2025-01-01", "2024-11-01"), ("2025-02-01", "2024-12-01")):
        claims_on(today).to_csv("claims.csv", index=False)
        result = cli("run", "--json", "--set", f"data.test.from={first}").json
    assert (result["test"]["verdict"], result["champion"]["conclusive"]) == ("uncertain", True)
    assert result["champion"]["gain"]["low"] > 0


def test_a_run_without_test_rows_has_none_to_draw(cli, project):
    assert "Add data.test" in cli("review", "latest", "--test", "--rows", 50, "--out", "t.csv", status=2).err
