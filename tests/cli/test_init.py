from pathlib import Path

import numpy as np
import pytest

from corrpipe.data.preparing import prepare
from corrpipe.spec.plan import make_plan
from corrpipe.spec.settings import load_settings

INIT = ["init", "t.csv", "--label", "churned"]


@pytest.fixture
def table(tmp_path, monkeypatch, customers):
    monkeypatch.chdir(tmp_path)
    table = customers(300).drop(columns="y_true")
    table.to_csv("t.csv", index=False)
    return table


def prepared(file="pipeline.yaml"):
    return prepare(make_plan(load_settings(file)))


@pytest.mark.parametrize("noise", ["ccn", "pu_censoring", "pu_case_control", "mc"])
def test_the_file_is_ready_to_run_from_any_folder(cli, table, noise):
    cli(*INIT, "--noise", noise, "--out", "sub/p.yaml")
    assert load_settings("sub/p.yaml").config.noise == noise
    assert "Censoring or case-control?" in Path("sub/p.yaml").read_text()
    data = prepared("sub/p.yaml")
    assert (data.source, data.roles.id, data.roles.features) == (
        "../t.csv",
        "customer_id",
        ("spend", "visits", "plan"),
    )


@pytest.mark.parametrize(("labels", "noise"), [([1, None], "pu_censoring"), ([0.2, 0.7, 0.9], "pconf")])
def test_the_noise_model_suits_the_label(cli, table, labels, noise):
    table.assign(churned=np.resize(labels, 300)).to_csv("t.csv", index=False)
    cli(*INIT)
    assert load_settings("pipeline.yaml").config.noise == noise
    assert len(prepared().train.labels) == 300


def test_any_column_name_is_written_safely(cli, table):
    table.rename(columns={"churned": "yes: #1?"}).to_csv("t.csv", index=False)
    cli("init", "t.csv", "--label", "YES: #1?")
    assert prepared().roles.label == "yes: #1?"


def test_a_doubtful_label_leaves_one_line_to_fill_in(cli, table):
    table.assign(churned=np.resize(["left", "stayed", "stayed"], 300)).to_csv("t.csv", index=False)
    assert "needs one edit before it runs. Column 'churned' holds" in cli(*INIT).err
    assert "data.positive" in cli("run", status=2).err
    file = Path("pipeline.yaml")
    file.write_text(file.read_text().replace("# positive: [VALUE]", "positive: [left]"))
    assert prepared().train.labels.sum() == 100

    assert "needs one edit" not in cli(*INIT, "--out", "set.yaml", "--set", "data.positive=stayed").err
    assert prepared("set.yaml").train.labels.sum() == 200


def test_a_third_label_is_asked_about(cli, table):
    table.assign(churned=np.resize([1, 0, -1, -1], 300)).to_csv("t.csv", index=False)
    assert "data.abstain" in cli(*INIT).err
    file = Path("pipeline.yaml")
    file.write_text(file.read_text().replace("# abstain: [VALUE]", "abstain: [-1]"))
    assert prepared().train.labels.tolist() == [1, 0] * 75


def test_nothing_is_written_over_a_file_or_for_wrong_input(cli, table):
    assert "Did you mean 'churned'" in cli("init", "t.csv", "--label", "churn", status=2).err
    assert "Did you mean 'ccn'" in cli(*INIT, "--noise", "cnn", status=2).err
    assert not Path("pipeline.yaml").exists()
    before = Path("t.csv").read_bytes()
    assert "already exists" in cli(*INIT, "--out", "t.csv", status=2).err
    assert Path("t.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "label", "rows", "answer"),
    [
        ("titanic.csv", "Survived", 891, []),
        ("telco.csv", "Churn", 7043, []),
        ("bank-additional.csv", "y", 4119, []),
        ("adult.csv.gz", "income", 48842, ["--set", "data.positive=['>50K', '>50K.']"]),
    ],
)
def test_public_tables_run_unedited(cli, project, data_dir, name, label, rows, answer):
    cli("init", data_dir / "messy" / name, "--label", label, "--out", "messy.yaml")
    result = cli("run", "messy.yaml", "--json", "--set", "backend=logistic", *answer).json
    assert result["rows"] == rows
    assert result["metrics"]["auc"]["observed"] > 0.8


def test_a_probability_for_every_row_is_not_taken_as_pconf_in_silence(cli, table):
    table.assign(churned=np.where(table["churned"] == "yes", 0.9, 0.03)).to_csv("t.csv", index=False)
    assert "every row has a probability" in " ".join(cli(*INIT).err.split())


@pytest.mark.parametrize(("name", "experiment"), [("claims_.csv", "claims_"), ("claims_*.csv", "claims")])
def test_the_experiment_is_named_for_the_table(cli, table, name, experiment):
    table.to_csv("claims_.csv", index=False)
    cli("init", name, "--label", "churned")
    assert load_settings(Path("pipeline.yaml")).config.experiment == experiment


def test_a_numbered_column_is_the_id_unless_it_is_a_quantity(cli, project, customers):
    table = customers().drop(columns=["customer_id", "y_true"])
    table = table.assign(mach_number=table.index / 7 + 0.01, patient_no=table.index + 1)
    table.to_csv("numbered.csv", index=False)
    cli("init", "numbered.csv", "--label", "churned", "--out", "numbered.yaml")
    assert "id: patient_no" in (project / "numbered.yaml").read_text()
