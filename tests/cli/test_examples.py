"""The shipped pipeline, the examples and the YAML reference all run."""

import re
import shutil
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from pydantic import BaseModel

from corrpipe.spec import schema
from corrpipe.spec.document import parse_document
from corrpipe.tables.options import ReadOptions

REPO = Path(__file__).resolve().parents[2]
REFERENCE = (REPO / "docs" / "pipeline.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"```yaml\n(.*?)```", REFERENCE, re.DOTALL)
EXAMPLES = sorted(REPO.glob("examples/*.yaml"))


@pytest.fixture
def examples(project):
    shutil.copytree(REPO / "examples", project / "examples", ignore=shutil.ignore_patterns("mlruns"))
    shutil.copytree(project / "mlruns", project / "examples" / "mlruns")
    (project / "plugins").mkdir()
    shutil.copy(REPO / "plugins" / "mcc.py", project / "plugins")


def test_the_shipped_pipeline_finds_the_noise_that_it_injects(cli, project):
    shutil.copy(REPO / "pipeline.yaml", project)
    result = cli("run", "--json").json
    auc = result["metrics"]["auc"]
    assert result["verdict"] == "estimated"
    assert result["noise"]["rho_pos"]["value"] == pytest.approx(0.1, abs=0.04)
    assert result["noise"]["rho_neg"]["value"] == pytest.approx(0.2, abs=0.04)
    assert auc["value"] == pytest.approx(auc["true"], abs=0.02)
    assert auc["observed"] < auc["true"] - 0.1


@pytest.mark.parametrize("noise", ["ccn", "pu_censoring", "pu_case_control", "mc", "pconf"])
def test_each_noise_models_example_comes_near_the_truth(cli, examples, noise):
    quick = [] if noise == "pconf" else ["--set", "backend=lightgbm"]
    result = cli("run", f"examples/{noise}.yaml", "--json", *quick).json
    assert result["noise"]["name"] == noise
    true_auc = result.get("test", result)["metrics"]["auc"]["true"]
    assert true_auc > 0.8
    assert result["metrics"]["auc"]["value"] == pytest.approx(true_auc, abs=0.05)


def test_the_example_with_classes_finds_that_each_digit_leaks_into_the_next(cli, examples):
    result = cli("run", "examples/classes.yaml", "--json", "--set", "backend=logistic").json
    leaks = [row[(digit + 1) % 10]["value"] for digit, row in enumerate(result["noise_matrix"])]
    assert leaks == pytest.approx([0.2] * 10, abs=0.08)
    assert result["metrics"]["err"]["value"] == pytest.approx(result["metrics"]["err"]["true"], abs=0.04)


@pytest.mark.parametrize("text", BLOCKS, ids=range(len(BLOCKS)))
def test_the_examples_of_the_reference_run(cli, project, customers, text):
    table = customers().assign(household=np.arange(600) // 2, meta_year=2020 + np.arange(600) % 6, notes="")
    table.to_csv("customers.csv", index=False)
    answers = table[["customer_id", "y_true"]].rename(columns={"y_true": "verified"})
    answers[:20].to_csv("complaints.csv", index=False)
    answers[20:].sample(100, random_state=0).to_csv("audit.csv", index=False)
    sites = table[["spend", "visits"]]
    sites[:300][table["y_true"][:300] == 1].to_csv("sightings.csv", index=False)
    sites[300:].to_csv("background.csv", index=False)
    (project / "pipeline.yaml").write_text(text)
    result = cli("run", "--json", *([] if "backend:" in text else ["--set", "backend=logistic"])).json
    assert result.get("best", result)["metrics"]["auc"]["observed"] > 0.7


def test_the_schema_accepts_every_example_and_refuses_a_slip():
    validator = jsonschema.Draft202012Validator(schema.json_schema())
    for text in [*BLOCKS, *(path.read_text() for path in [*EXAMPLES, REPO / "pipeline.yaml"])]:
        values = parse_document(text, "example").value
        validator.validate(values)
        assert not validator.is_valid({**values, "data": {**values["data"], "lable": "y"}})


def test_the_reference_names_every_key():
    models = [
        value for value in vars(schema).values() if isinstance(value, type) and issubclass(value, BaseModel)
    ]
    models.remove(ReadOptions)
    keys = {field.alias or name for model in models for name, field in model.model_fields.items()}
    assert {key for key in keys if not re.search(rf"[`.]{key}[`:]", REFERENCE)} == set()


def test_the_input_page_names_every_setting_of_the_reader():
    page = (REPO / "docs" / "input.md").read_text(encoding="utf-8")
    assert {key for key in ReadOptions.model_fields if f"| `{key}` |" not in page} == set()
