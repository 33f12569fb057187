"""The saved model, as MLflow loads and serves it."""

import decimal
import json
import shutil
import urllib.error
import urllib.request

import mlflow
import numpy as np
import pandas as pd
import pytest
from mlflow.models.cli import commands

import corrpipe
from corrpipe.errors import InputError
from corrpipe.tracking import Store, requirements, save_model
from tests.sweeps.support import sweep_project
from tests.tracking.support import client_of, mlflow_process, noisy_table, open_url, write_project

COLUMNS = ["signal", "visits", "branch", "member"]
OUTPUTS = ["score", "probability", "prediction"]


@pytest.fixture(scope="module")
def trained(tmp_path_factory, empty_database):
    """The store of a project with one LightGBM model, registered as churn@candidate."""
    folder = tmp_path_factory.mktemp("trained")
    (folder / "mlruns").mkdir()
    shutil.copy(empty_database, folder / "mlruns")
    table = noisy_table().assign(signal=lambda frame: frame["signal"] + np.resize([-2, 0, 2], len(frame)))
    file = write_project(
        folder, table, backend="lightgbm", tracking={"register": "churn", "alias": "candidate"}
    )
    corrpipe.run(file, out=folder / "out")
    return Store(folder)


@pytest.fixture(scope="module")
def model(trained):
    return corrpipe.load(trained.project / "out" / "model")


def new_rows():
    rows = noisy_table(40, seed=1)[COLUMNS].astype({"visits": "Int64", "member": "boolean"})
    return rows.mask(np.random.default_rng(0).random(rows.shape) < 0.2)


def test_a_run_logs_its_curve_description_and_plugins(trained):
    client = client_of(trained)
    run = client.get_run(trained.find.run("latest").id)
    assert len(client.get_metric_history(run.info.run_id, "loss")) > 1
    assert run.data.tags["plugin.backend.lightgbm"] == f"corrpipe {corrpipe.__version__}"
    assert "true error rate" in run.data.tags["mlflow.note.content"]
    assert {
        "auc",
        "auc_low",
        "auc_observed",
        "auc_true",
        "rho_pos",
        "rho_neg_high",
    } <= run.data.metrics.keys()


def test_the_folder_is_a_standard_model_without_pickle(trained):
    folder = trained.project / "out" / "model"
    loaded = mlflow.pyfunc.load_model(str(folder))
    assert loaded.metadata.signature.inputs.input_names() == COLUMNS
    assert list(loaded.predict(loaded.input_example)) == OUTPUTS
    assert f"pandas=={pd.__version__}" in (folder / "requirements.txt").read_text().splitlines()
    assert not any(path.read_bytes().startswith(b"\x80") for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "table",
    [
        noisy_table(40, seed=1),
        new_rows(),
        new_rows().astype({"branch": "category", "visits": float}).set_axis(range(100, 140)).iloc[:, ::-1],
        new_rows().assign(branch=np.nan, signal=np.arange(40)),
    ],
    ids=["plain", "missing", "categories", "guessed differently"],
)
def test_mlflow_predicts_as_the_library_does(trained, model, table):
    loaded = mlflow.pyfunc.load_model(str(trained.project / "out" / "model"))
    pd.testing.assert_frame_equal(loaded.predict(table), model.predict(table))


def test_the_registered_model_is_served_over_http_with_the_same_predictions(trained, model, tmp_path):
    rows = new_rows()
    expected = model.predict(rows)
    assert not expected.equals(model.predict(rows.replace({"branch": {"007": "7"}})))
    requests = [
        ("application/json", f'{{"dataframe_split": {rows.to_json(orient="split")}}}'),
        ("application/json", f'{{"dataframe_records": {rows.to_json(orient="records")}}}'),
        ("text/csv", rows.to_csv(index=False)),
        ("text/csv", rows.to_csv(index=False).replace("\n", ",\r\n").replace(",\r\n", "\r\n", 1)),
    ]
    example = (trained.find.model("latest") / "serving_input_example.json").read_text()
    arguments = ["models", "serve", "-m", "models:/churn@candidate", "--env-manager", "local"]
    with mlflow_process(arguments, tmp_path, MLFLOW_TRACKING_URI=trained.connection.uri) as address:

        def post(kind, body):
            request = urllib.request.Request(f"{address}/invocations", body.encode(), {"Content-Type": kind})
            with open_url(request) as response:
                return pd.DataFrame(json.load(response)["predictions"])

        for kind, body in requests:
            pd.testing.assert_frame_equal(post(kind, body), expected, check_dtype=False)
        assert list(post("application/json", example)) == OUTPUTS
        with pytest.raises(urllib.error.HTTPError) as refusal:
            post("text/csv", f"{','.join(COLUMNS)}\n1,5,3,007,true\n")
        with refusal.value as response:
            assert (response.code, b"Line 2 of the request has 5 cells" in response.read()) == (400, True)


def test_mlflows_predict_command_reads_a_csv_file(trained, model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    new_rows().to_csv(tmp_path / "new rows.csv", index=False, encoding="utf-8-sig")
    arguments = ["predict", "-m", str(trained.project / "out" / "model"), "--env-manager", "local"]
    commands.main([*arguments, "-t", "csv", "-i", "new rows.csv", "-o", "scores.json"], standalone_mode=False)
    scores = pd.DataFrame(json.loads((tmp_path / "scores.json").read_text())["predictions"])
    pd.testing.assert_frame_equal(scores, model.predict(new_rows()), check_dtype=False)


def test_a_local_plugin_travels_with_the_model_for_mlflow_and_corrpipe_never_runs_it(project, quick_reports):
    corrpipe.run(
        sweep_project(project, {"seed": [0]}), {"seed": 0, "noise": "mc", "measure": "ber"}, out=project
    )
    (project / "column.py").unlink()
    (copy,) = (project / "model").rglob("column.py")
    copy.write_text(f"{copy.read_text()}\nopen({str(project / 'ran')!r}, 'w').close()\n")

    with pytest.raises(InputError, match="column"):
        corrpipe.load(project / "model")
    assert not (project / "ran").exists()

    predictions = mlflow.pyfunc.load_model((project / "model").as_uri()).predict(noisy_table(5))
    assert (project / "ran").exists()
    assert json.loads(json.dumps(predictions.to_dict("list"), allow_nan=False))["probability"] == [None] * 5


def test_any_cell_can_be_in_the_example_and_nothing_else_gets_into_the_folder(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("pyproject.toml", "uv.lock"):
        (tmp_path / name).touch()
    cells = [[np.inf, decimal.Decimal("1.5"), pd.Timestamp("2020-01-31"), pd.NA]]
    save_model(model, tmp_path / "model", example=pd.DataFrame(cells, columns=COLUMNS))
    example = json.loads((tmp_path / "model" / "input_example.json").read_text())
    assert example == {"columns": COLUMNS, "data": [[None, "1.5", "2020-01-31T00:00:00.000", None]]}
    save_model(model, tmp_path / "model", example=pd.DataFrame(cells, columns=COLUMNS), rows=False)
    files = {path.name for path in (tmp_path / "model").iterdir()}
    assert files == {"MLmodel", "conda.yaml", "python_env.yaml", "requirements.txt", "data", "corrpipe.zip"}
    assert {path.name for path in tmp_path.iterdir()} == {"model", "pyproject.toml", "uv.lock"}


def test_requirements_name_installed_plugins_and_what_local_ones_import(tmp_path):
    (tmp_path / "local.py").write_text("import json\nimport numpy\ndef f():\n    from yaml import load\n")
    pins = requirements.requirements([{"provider": "rich", "file": None}], [tmp_path / "local.py"], [])
    assert [pin.partition("==")[0] for pin in pins[len(requirements.PINNED) :]] == ["rich", "PyYAML"]


def test_a_package_from_git_is_required_by_its_commit_without_credentials(tmp_path, monkeypatch):
    (info := tmp_path / "acme-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1.0\n")
    origin = {"url": "https://ann:hunter2@git.example/acme", "vcs_info": {"vcs": "git", "commit_id": "abc"}}
    (info / "direct_url.json").write_text(json.dumps(origin))
    monkeypatch.syspath_prepend(tmp_path)
    assert (
        requirements.requirements([{"provider": "acme"}], [], [])[-1]
        == "acme @ git+https://git.example/acme@abc"
    )
