import json
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrpipe

pytestmark = pytest.mark.filterwarnings("ignore::corrpipe.errors.CorrpipeWarning")


@pytest.fixture
def batch(project, customers):
    """A batch with half of its positives left out, which is also in new.csv without its labels."""
    table = customers(1500, seed=1)
    table = table[(table["y_true"] == 0) | (table.index % 2 == 0)].reset_index(drop=True)
    table.drop(columns=["churned", "y_true"]).to_csv("new.csv", index=False)
    return table


def figures(result):
    found = {"prior": result["noise"]["prior"], **result["metrics"]}
    return [
        found[name][part] for name in ("prior", "precision", "recall") for part in ("low", "value", "high")
    ]


def listed(folder):
    """The names in a report's table of batches."""
    table = Path(folder, "report.html").read_text().partition("<summary>This model")[2]
    return re.findall(r"<td>\d+\. ([^<]+)", table)


def test_the_summary_the_json_and_mlflow_give_the_librarys_figures(cli, batch, last_run):
    result = cli("monitor", "latest", "new.csv", "--json", "--out", "watch").json
    prior, run = result["noise"]["prior"], last_run()
    assert prior["low"] < batch["y_true"].mean() < prior["high"] < 0.35
    expected = corrpipe.monitor(corrpipe.load("out/model"), batch).to_dict()
    assert figures(result) == pytest.approx(figures(expected))
    assert json.loads(Path("watch/result.json").read_text()) == result
    assert (run.info.run_id, run.data.tags["corrpipe.kind"]) == (result["run_id"], "monitor")
    assert (run.data.metrics["prior"], run.data.metrics["rows"]) == (prior["value"], len(batch))

    lines = cli("monitor", "latest", "new.csv").out.splitlines()
    assert len(lines) <= 20 and max(map(len, lines[:-1])) <= 80
    assert f" {round(prior['value'] * len(batch))} (" in lines[0]
    assert "Columns: No column has moved." in lines


def test_a_model_keeps_its_batches_by_any_name_and_each_shows_once(cli, batch, client, last_run):
    run_id = last_run().info.run_id
    client.create_registered_model("churn")
    client.create_model_version("churn", f"runs:/{run_id}/model", run_id)
    client.set_registered_model_alias("churn", "live", 1)
    batch[:500].to_csv("a.csv", index=False)
    batch[500:].to_csv("b.csv", index=False)
    batch[:500].iloc[::-1, ::-1].to_parquet("a-again.parquet")
    cli("monitor", "models:/churn@live", "a.csv")
    cli("monitor", shutil.copytree("out/model", "copy"), "b.csv", "--set", "experiment=live")
    cli("monitor", "latest", "a-again.parquet", "--label", "churned")
    cli("monitor", run_id[:8], "new.csv", "--out", "watch")
    assert listed("watch") == ["a-again.parquet", "b.csv", "new.csv"]

    corrpipe.run(overrides={"seed": 1})
    cli("monitor", "latest", "new.csv", "--out", "watch")
    assert listed("watch") == ["new.csv"]


def test_young_labels_are_read_in_the_models_spelling_from_piece_after_piece(cli, project, customers):
    def claims(rows, seed, first_day):
        """Claims up to day 360, whose frauds are reported after 30 days on average."""
        table, rng = customers(rows, seed).drop(columns="churned"), np.random.default_rng(seed)
        opened = rng.integers(first_day, 360, rows)
        told = opened + rng.exponential(30, rows).round()
        is_in = (table["y_true"] == 1) & (told <= 360)
        opened, told = (pd.Timestamp("2024-01-01") + pd.to_timedelta(each, "D") for each in (opened, told))
        return table.assign(opened=opened, told=told.where(is_in), churned=np.where(is_in, "fraud", "open"))

    claims(2000, 0, 0).to_csv("customers.csv", index=False)
    late = {"name": "pu_delayed", "reported": "told"}
    corrpipe.run(overrides={"noise": late, "data.time": "opened", "data.positive": "fraud"}, out="out")
    young = claims(600, 1, 340).sort_values("churned", ignore_index=True)
    Path("young").mkdir()
    young[:300].to_csv("young/a.csv", index=False)
    young[300:].assign(churned="OPEN").to_csv("young/b.csv", index=False, sep=";")
    arguments = "monitor", "latest", "young", "--label", "churned", "--set", "noise.as_of=2024-12-26"
    result = cli(*arguments, "--json").json
    expected = corrpipe.monitor(corrpipe.load("out/model"), young, young["churned"], as_of="2024-12-26")
    # Copies of a row are counted within each piece, so the intervals differ a little.
    assert figures(result) == pytest.approx(figures(expected.to_dict()), abs=0.03)
    assert result["noise"]["prior"]["value"] == pytest.approx(expected.noise["prior"].value, abs=0.01)
    assert result["batch"]["labelled_positive"] == (young["churned"] == "fraud").sum()
    assert result["positive_label"] == "fraud"


def test_other_commands_pass_over_a_monitored_batch_and_a_failed_one(cli, batch, last_run):
    before = cli("compare", "--json").json
    batch.to_csv("labelled.csv", index=False)
    cli("monitor", "latest", "labelled.csv", "--label", "churned", "--set", "experiment=live")
    cli("monitor", "latest", "labelled.csv", "--label", "churned")
    batch.drop(columns="spend").to_csv("narrow.csv", index=False)
    assert "'spend'" in cli("monitor", "latest", "narrow.csv", status=2).err
    assert (last_run().info.status, "'spend'" in last_run().data.tags["error"]) == ("FAILED", True)
    assert cli("compare", "--json").json == before
    cli("predict", "latest", "new.csv", "--out", "scores.csv")
    cli("review", "latest", "--rows", 50, "--out", "review.csv")
    cli("clean", "latest", "--out", "clean.csv")


def test_a_failed_requirement_exits_with_3_and_is_tracked(cli, batch, last_run):
    cli("monitor", "latest", "new.csv", "--set", "require={recall_low: 0.5, moved: 0}")
    assert last_run().data.tags["require"] == "passed"
    batch.assign(visits=batch["visits"] + 6).to_csv("moved.csv", index=False)
    wanted = ["--set", "require.moved=0", "--set", "require.prior={max: 0.1}"]
    done = cli("monitor", "latest", "moved.csv", *wanted, status=3)
    assert "'visits'" in done.err and "prior is" in done.err
    assert (last_run().info.status, last_run().data.tags["require"]) == ("FINISHED", "failed")
    assert "'visits' is" in done.err and "1 column moved: see the warnings." in done.out


def test_the_pipelines_requirements_are_not_applied_and_a_warning_says_so(cli, batch):
    with Path("pipeline.yaml").open("a") as file:
        file.write("require: {prior: {min: 0.35}}\n")
    result = cli("monitor", "latest", "new.csv", "--json").json
    assert [each["code"] for each in result["warnings"]] == ["require_not_applied"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--set backend=lightgbm", "not for backend"),
        ("--set require.beats=models:/churn@live", "not a condition on a batch"),
        ("--set require.recal=0.5", "not a condition on a batch"),
        ("--set require.moved=many", "a whole number"),
        ("--set noise.as_of=2025-01-01", "--label"),
        ("--out out/model", "would change the input"),
    ],
)
def test_what_has_no_meaning_is_refused_before_reading(cli, project, last_run, arguments, message):
    assert message in cli("monitor", "out/model", "absent.csv", *arguments.split(), status=2).err
    assert last_run().data.tags["corrpipe.kind"] == ("monitor" if "--out" in arguments else "run")


def test_the_wrong_folder_gets_no_store(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("monitor", "latest", "new.csv", status=2)
    assert not (tmp_path / "mlruns" / "mlflow.db").exists()
