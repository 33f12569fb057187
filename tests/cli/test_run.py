import errno
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import corrpipe
from corrpipe.errors import CorrpipeWarning

BACKENDS = '''
import os, time
from pathlib import Path

from corrpipe.contracts import Backend, Scorer, hookimpl


class FirstColumn(Scorer):
    def margin(self, features):
        return features.values[:, 0].astype(float)


class Quirky(Backend):
    """Scores by the first column, and cannot be saved."""

    def __init__(self, does: str = "nothing"):
        self.does = does

    def fit(self, train, valid, context):
        if self.does == "chatter":
            print("from Python")
            os.write(1, b"from native code")
        elif self.does == "fail":
            raise ZeroDivisionError("by design")
        elif self.does == "wait":
            Path("waiting").touch()
            time.sleep(120)
        elif self.does == "count threads":
            import pyarrow, threadpoolctl

            pools = [pool["num_threads"] for pool in threadpoolctl.threadpool_info()]
            Path("threads").write_text(str(max(context.threads, pyarrow.cpu_count(), *pools)))
        return FirstColumn()


@hookimpl
def corrpipe_backends():
    return {"quirky": Quirky}
'''


@pytest.fixture
def quirky(project):
    (project / "quirky.py").write_text(BACKENDS)
    return lambda does: ["--set", "plugins=quirky.py", "--set", f"backend={{name: quirky, does: {does}}}"]


def figures(result):
    """A result without the names of its own run."""
    kept = {key: value for key, value in result.items() if key not in ("run_id", "model_uri")}
    return {**kept, "next_step": result["next_step"].replace(result["run_id"], "RUN")}


def test_a_run_is_printed_saved_tracked_and_repeatable(cli, project, client):
    earlier = json.loads((project / "out" / "result.json").read_text())
    done = cli("run", "--json", "--out", "out")
    result = done.json
    assert "Reading the table" in done.err
    assert result["run_id"] != earlier["run_id"]
    assert figures(result) == figures(earlier)
    assert json.loads((project / "out" / "result.json").read_text()) == result
    assert {path.name for path in project.glob("out/*")} == {
        "inferred_labels.csv",
        "model",
        "report.html",
        "result.json",
        "suspects.csv",
    }
    for rate in ("rho_pos", "rho_neg"):
        assert result["noise"][rate]["value"] == pytest.approx(result["noise"][rate]["true"], abs=0.05)

    run = client.get_run(result["run_id"])
    assert run.info.status == "FINISHED"
    assert run.data.metrics["auc"] == result["metrics"]["auc"]["value"]
    assert {"backend": "logistic", "data.read.separator": ","}.items() <= run.data.params.items()


def test_the_logged_pipeline_repeats_the_run(cli, project):
    (logged,) = project.glob("mlruns/runs/*/artifacts/pipeline.yaml")
    (project / "again.yaml").write_bytes(logged.read_bytes())
    earlier = json.loads((project / "out" / "result.json").read_text())
    assert figures(cli("run", "again.yaml", "--json").json) == figures(earlier)


def test_suspects_lead_with_the_wrong_labels(first_project, customers):
    suspects = pd.read_csv(first_project / "out" / "suspects.csv", dtype={"customer_id": str})
    table = customers().loc[suspects["row"]]
    assert suspects["customer_id"].tolist() == table["customer_id"].tolist()
    wrong = ((table["churned"] == "yes") != table["y_true"]).to_numpy()
    assert wrong[: wrong.sum()].mean() > 0.9


def test_a_gate_registers_only_what_passes(cli, project, client):
    gate = ["run", "--json", "--set", "tracking={register: churn, alias: best}", "--set"]
    failed = cli(*gate, "require={verdict: verified, err_high: 0.9}", status=3)
    assert "the verdict is estimated, not verified" in failed.err
    assert client.get_run(failed.json["run_id"]).info.status == "FINISHED"
    assert not client.search_registered_models()

    passed = cli(*gate, "require.auc_low=0.8").json
    assert client.get_model_version_by_alias("churn", "best").run_id == passed["run_id"]


def test_python_gets_the_result_and_its_warnings(project):
    with pytest.warns(CorrpipeWarning, match="auc_observed is .* below"):
        result = corrpipe.run(overrides={"require.auc_observed": 0.99, "data.path": Path("customers.csv")})
    assert result.rows == 600
    assert "requirement_failed" in {notice.code for notice in result.warnings}


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["missing.yaml"], "no pipeline file missing.yaml"),
        (["--set", "data.path=customer.csv"], "Did you mean 'customers.csv'"),
        (["--set", "backend=logistc"], "Did you mean 'logistic'"),
        (["--set", "plugins=absent.py"], "absent.py"),
        (["--out", "customers.csv"], "customers.csv"),
        (["--out", "out", "--set", "data.verified=out/suspects.csv"], "would overwrite the input"),
        (["--out", "mine"], "not a corrpipe model"),
    ],
)
def test_wrong_input_gets_one_message_and_a_run_that_repeats_it(cli, project, last_run, arguments, says):
    (project / "mine" / "model").mkdir(parents=True)
    (project / "mine" / "model" / "weights.bin").touch()
    done = cli("run", *arguments, status=2)
    (message,) = [line for line in done.err.splitlines() if not line.startswith("[")]
    assert says in message
    reason = last_run().data.tags.get("reason")
    assert reason == (None if arguments == ["missing.yaml"] else message.removeprefix("Error: "))


def test_a_missing_column_is_blamed_on_its_line(cli, project):
    (project / "pipeline.yaml").write_text(
        (project / "pipeline.yaml").read_text().replace("churned", "churn")
    )
    assert "pipeline.yaml, line 4" in cli("run", status=2).err


def test_out_may_be_the_project_folder(cli, project):
    before = (project / "pipeline.yaml").read_text()
    assert "estimated" in cli("run", "--out", ".").out.lower()
    assert (project / "pipeline.yaml").read_text() == before
    assert (project / "report.html").is_file()


def test_a_chatty_unsavable_backend_still_gives_one_json_document(cli, quirky):
    done = cli("run", "--json", *quirky("chatter"))
    assert "from Python" in done.err
    assert "from native code" in done.err
    assert done.json["model_uri"] is None
    assert "model_not_saved" in {warning["code"] for warning in done.json["warnings"]}


def test_threads_bound_every_pool(cli, project, quirky):
    cli("run", "--set", "compute.threads=1", *quirky("count threads"))
    assert (project / "threads").read_text() == "1"


def test_a_failing_backend_is_named_and_the_run_is_marked_failed(cli, quirky, last_run):
    assert "quirky" in cli("run", *quirky("fail"), status=1).err
    assert last_run().info.status == "FAILED"


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_marks_the_run_killed(project, quirky, last_run):
    command = [sys.executable, "-m", "corrpipe", "run", *quirky("wait")]
    with subprocess.Popen(
        command,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not (project / "waiting").exists():
            with pytest.raises(subprocess.TimeoutExpired):
                process.wait(0.1)
        process.send_signal(signal.SIGINT)
        assert process.communicate()[1].endswith("Interrupted.\n")
    assert process.returncode == 130
    assert last_run().info.status == "KILLED"


def test_when_the_stores_disk_is_full_the_model_is_kept_elsewhere(
    cli, project, monkeypatch, customers, last_run
):
    fsync = os.fsync

    def full_store(descriptor):
        drafts = project.glob("mlruns/runs/*/artifacts/.*/MLmodel")
        if any(drafts):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", full_store)
    message = cli("run", "--out", "spare", status=1).err
    assert "the disk is full" in message
    assert "kept in spare" in message
    assert last_run().info.status == "FAILED"
    assert json.loads((project / "spare" / "result.json").read_text())["rows"] == 600
    table = customers()
    pd.testing.assert_frame_equal(*(corrpipe.load(f"{out}/model").predict(table) for out in ("spare", "out")))


def test_rows_false_keeps_rows_out_of_the_report_and_the_model(cli, project):
    worst = pd.read_csv("out/suspects.csv", dtype=str)["customer_id"][0]
    assert f">{worst}<" in (project / "out" / "report.html").read_text()
    assert list(project.glob("out/model/*example*"))
    cli("run", "--set", "tracking.rows=no", "--out", "out")
    assert f">{worst}<" not in (project / "out" / "report.html").read_text()
    assert not list(project.glob("out/model/*example*"))
    assert len(pd.read_csv("out/suspects.csv")) == 600
    cli("review", "latest", "--rows", 50, "--out", "review.csv")
    assert len(pd.read_csv("review.csv")) == 50


def test_help_imports_nothing_heavy():
    code = (
        "import atexit, sys; from corrpipe.cli import main;"
        "heavy = {'numpy', 'pandas', 'mlflow', 'pydantic', 'rich', 'yaml', 'pluggy'};"
        "atexit.register(lambda: print('heavy:', sorted(heavy & set(sys.modules)))); main(['--help'])"
    )
    shown = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert shown.endswith("heavy: []\n")
    assert "evaluate" in shown


def test_plugins_lists_local_files_only_when_asked(cli, project, quirky):
    names = {(plugin["kind"], plugin["name"]) for plugin in cli("plugins", "--json").json}
    assert {("noise", "ccn"), ("backend", "lightgbm"), ("estimator", "bbe"), ("measure", "f1")} <= names
    assert ("backend", "quirky") not in names
    shown = cli("plugins", "--plugin", "quirky.py").out
    assert all(part in shown for part in ("quirky (quirky.py ", "Scores by the first", 'does="nothing"'))
