"""What a release stored, shipped and made public still works.

Each release is taken from the git history and runs `write_stored.py`. Today's code then opens what it wrote,
through the public interface alone. To cover another release, add its commit to RELEASES.
"""

import inspect
import json
import os
import pickle
import pkgutil
import re
import shutil
import subprocess
import sys
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrpipe
from corrpipe.cli import main

RELEASES = [
    "710c44976b170d87406a38bcea63bc3db091e4fd",
]

BACKENDS = ["auto", "lightgbm", "logistic", "blend"]
NOISES = ["ccn", "pu_censoring", "pu_case_control", "mc", "pconf"]
SAVED = ["default", *BACKENDS, *NOISES, "array", "sparse", "verified", "plugin-measure", "plugin-backend"]
PICKLED = [*SAVED, "sklearn", "sklearn-blend"]
RUNS = [*BACKENDS, "sweep", "cluster", "plugin"]
TOLERANCE = 1e-7

pytestmark = pytest.mark.filterwarnings("ignore::corrpipe.errors.CorrpipeWarning")


@dataclass
class Release:
    source: Path
    project: Path
    expected: dict

    def plugins(self, name="plugin"):
        """The release's plugin files, if the case of that name needs them."""
        return sorted((self.source / "plugins").glob("*.py")) if name.startswith("plugin") else []

    def unpickle(self, name):
        return pickle.loads((self.project / "pickles" / f"{name}.pkl").read_bytes())

    def run_id(self, name):
        return self.expected["runs"][name]["run_id"]

    def scores(self, name):
        return pd.read_csv(self.project / "scores" / f"{name}.csv")


def python(code_folder, *arguments, cwd):
    """Runs a fresh interpreter that takes corrpipe from `code_folder`."""
    path = os.pathsep.join(filter(None, [str(code_folder), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, *arguments],
        cwd=cwd,
        env={**os.environ, "PYTHONPATH": path},
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def extract(repo, commit, folder):
    def git(*arguments):
        return subprocess.run(["git", *arguments], cwd=repo, capture_output=True, text=True)

    if not (repo / ".git").exists():
        pytest.skip("releases are taken from the git history, and this copy has none")
    archive = folder.with_suffix(".zip")
    done = git("archive", "--output", archive, commit)
    if done.returncode and git("rev-parse", "--is-shallow-repository").stdout.strip() == "true":
        pytest.skip(f"this shallow clone lacks the release {commit[:7]}: run git fetch --unshallow")
    assert done.returncode == 0, done.stderr
    with zipfile.ZipFile(archive) as files:
        files.extractall(folder)


@pytest.fixture(scope="module", params=RELEASES, ids=lambda commit: commit[:7])
def release(request, repo, tmp_path_factory):
    folder = tmp_path_factory.mktemp("release").resolve()
    source, project = folder / "source", folder / "project"
    extract(repo, request.param, source)
    project.mkdir()
    python(source, Path(__file__).with_name("write_stored.py"), source, cwd=project)
    expected = json.loads((project / "expected.json").read_text())
    assert expected["imported"]
    assert [file for file in expected["imported"] if not Path(file).is_relative_to(source)] == []
    assert Path(corrpipe.__file__).resolve().is_relative_to(repo)
    return Release(source, project, expected)


@pytest.fixture
def in_place(release, monkeypatch):
    """The project where the release left it, for commands that add no run."""
    monkeypatch.chdir(release.project)


@pytest.fixture
def in_copy(release, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(release.project, tmp_path / "project"))


@pytest.fixture
def cli(capfd):
    """Runs a command that must succeed, and returns its stdout."""

    def run(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        assert stop.value.code == 0, err
        return out

    return run


def assert_keeps(now, then, path="value"):
    """Every key of `then` is in `now` with the same value, at any depth. New keys are allowed."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in now, f"{path} lost {key!r}"
            assert_keeps(now[key], value, f"{path}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), path
        for index, value in enumerate(then):
            assert_keeps(now[index], value, f"{path}[{index}]")
    elif isinstance(then, float):
        assert now == pytest.approx(then, abs=TOLERANCE, nan_ok=True), path
    elif then is pd.NaT:
        assert now is pd.NaT, path
    else:
        assert now == then, path


def assert_same_table(now, then):
    assert_keeps(now.to_dict("list"), then.to_dict("list"))


def read_sheet(file):
    return pd.read_excel(file) if Path(file).suffix == ".xlsx" else pd.read_csv(file)


# Model folders


@pytest.mark.parametrize("name", RUNS)
def test_a_runs_model_folder_predicts_the_same(release, in_place, cli, tmp_path, name):
    plugin = ["--plugin", "network.py"] if name == "plugin" else []
    cli("predict", f"out/{name}/model", "new.csv", "--out", tmp_path / "scores.csv", *plugin)
    assert_same_table(pd.read_csv(tmp_path / "scores.csv"), release.scores(name))
    predictions = corrpipe.load(f"out/{name}/model", plugins=plugin[1:]).predict(pd.read_csv("new.csv"))
    assert_same_table(predictions, release.scores(name)[["score", "probability", "prediction"]])


@pytest.mark.parametrize("name", SAVED)
def test_a_saved_classifier_predicts_the_same(release, name):
    *_, new = release.unpickle(f"{name}-input")
    model = corrpipe.load(release.project / "saved" / name, plugins=release.plugins(name))
    assert_keeps(model.predict(new).to_dict("list"), release.expected["classifiers"][name]["loaded"])


@pytest.mark.parametrize("name", RUNS)
def test_mlflow_opens_a_runs_model(release, in_place, name):
    import mlflow.pyfunc

    predictions = mlflow.pyfunc.load_model(f"out/{name}/model").predict(pd.read_csv("new.csv"))
    assert_same_table(predictions, release.scores(name)[["score", "probability", "prediction"]])


# The store


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ("latest", "logistic"),
        ("{auto}", "auto"),
        ("{blend:.8}", "blend"),
        ("{sweep}", "sweep"),
        ("runs:/{cluster}/model", "cluster"),
        ("models:/churn@candidate", "lightgbm"),
        ("models:/churn/1", "lightgbm"),
    ],
)
def test_predict_finds_a_model_in_the_store(release, in_place, cli, tmp_path, model, name):
    model = model.format(**{run: release.run_id(run) for run in RUNS})
    cli("predict", model, "new.csv", "--out", tmp_path / "scores.csv")
    assert_same_table(pd.read_csv(tmp_path / "scores.csv"), release.scores(name))


def test_compare_ranks_the_runs_the_same(release, in_place, cli):
    assert len(release.expected["compare"]["runs"]) > len(BACKENDS)
    assert_keeps(json.loads(cli("compare", "--experiment", "churn", "--json")), release.expected["compare"])


def test_a_new_run_joins_the_old_ones_and_moves_the_alias(release, in_copy, cli):
    options = ["--set", "tracking.register=churn", "--set", "tracking.alias=candidate", "--set", "seed=5"]
    run_id = json.loads(cli("run", "--json", *options))["run_id"]
    runs = json.loads(cli("compare", "--json"))["runs"]
    assert {run["run_id"] for run in runs} == {
        run_id,
        *(run["run_id"] for run in release.expected["compare"]["runs"]),
    }
    assert len({run["fingerprint"] for run in runs}) == 1
    for model, file in [(run_id, "run"), ("models:/churn@candidate", "alias"), ("models:/churn/1", "first")]:
        cli("predict", model, "new.csv", "--out", f"{file}.csv")
    assert_same_table(pd.read_csv("alias.csv"), pd.read_csv("run.csv"))
    assert_same_table(pd.read_csv("first.csv"), release.scores("lightgbm"))


# Review sheets


@pytest.mark.parametrize("sheet", ["logistic.csv", "logistic.xlsx", "cluster.csv", "evaluate.csv"])
def test_review_draws_the_same_sheet_from_an_old_run(release, in_place, cli, tmp_path, sheet):
    cli("review", release.run_id(Path(sheet).stem), "--rows", 120, "--out", tmp_path / sheet)
    assert_same_table(read_sheet(tmp_path / sheet), read_sheet(sheet))


@pytest.mark.parametrize(
    ("sheet", "command"),
    [
        ("logistic.csv", "run"),
        ("logistic.xlsx", "run"),
        ("cluster.csv", "run cluster.yaml"),
        ("evaluate.csv", "evaluate scored.csv --label churned --score risk --set data.id=customer_id"),
    ],
    ids=["csv", "xlsx", "cluster", "evaluate"],
)
def test_a_filled_sheet_verifies_a_new_run(in_copy, cli, sheet, command):
    result = json.loads(cli(*command.split(), "--set", f"data.verified=filled-{sheet}", "--json"))
    assert result["verdict"] == "verified"
    assert result["checked"]["rows"] == result["checked"]["sampled"] == len(read_sheet(sheet))


def test_a_classifiers_filled_sheet_verifies_a_new_fit(release):
    X, y, _ = release.unpickle("logistic-input")
    model = release.unpickle("logistic").fit(X, y, verified=release.unpickle("sheet"))
    assert model.result_.verdict == "verified"
    then = release.expected["classifiers"]["verified"]["result"]
    assert model.result_.checked.sampled == then["checked"]["sampled"]


# Pickles


def import_plugins(release, name):
    """A pickle that holds a local plugin's objects opens only once corrpipe has read that file."""
    if name == "plugin-backend":
        corrpipe.load(release.project / "saved" / name, plugins=release.plugins())


@pytest.mark.parametrize("name", PICKLED)
def test_a_pickled_classifier_gives_the_same(release, name):
    import_plugins(release, name)
    X, y, new = release.unpickle(f"{name}-input")
    model = release.unpickle(name)
    assert isinstance(model, corrpipe.CorruptedLabelClassifier)
    then = {key: value for key, value in release.expected["classifiers"][name].items() if key != "loaded"}
    for each in (model, pickle.loads(pickle.dumps(model))):
        now = {
            "classes": each.classes_,
            "predict": each.predict(new),
            "predict_proba": each.predict_proba(new),
            "decision_function": each.decision_function(new),
            "score": each.score(X, y),
            "suspicion": each.suspicion_,
            "result": each.result_.to_dict(),
        }
        if name != "pconf":
            now["review"] = each.review(rows=100).to_dict("list")
        if name.startswith("pu_"):  # A sheet has at least 15% of a rare label, which a release's may lack.
            assert (y[now["review"]["row"]] == 1).sum() >= 14
            assert list(map(len, now["review"].values())) == [100] * len(now["review"])
            then.pop("review", None)
        assert_keeps(now, then)
    assert repr(model).startswith("CorruptedLabelClassifier(")


@pytest.mark.parametrize("name", SAVED)
def test_a_pickled_classifier_can_be_saved(release, tmp_path, name):
    import_plugins(release, name)
    *_, new = release.unpickle(f"{name}-input")
    release.unpickle(name).save(tmp_path / "model")
    predictions = corrpipe.load(tmp_path / "model", plugins=release.plugins(name)).predict(new)
    assert_keeps(predictions.to_dict("list"), release.expected["classifiers"][name]["loaded"])


@pytest.mark.parametrize("name", SAVED)
def test_a_pickled_loaded_model_predicts_the_same(release, name):
    import_plugins(release, name)
    *_, new = release.unpickle(f"{name}-input")
    predictions = release.unpickle(f"loaded-{name}").predict(new)
    assert_keeps(predictions.to_dict("list"), release.expected["classifiers"][name]["loaded"])


def test_a_pickled_evaluation_keeps_its_figures(release):
    result, then = release.unpickle("evaluate"), release.expected["evaluate"]
    assert_keeps(result.to_dict(), then)
    assert result.comparison.better == then["comparison"]["better"]
    assert result.metrics["auc"].value == then["metrics"]["auc"]["value"]


@pytest.mark.parametrize("name", ["logistic", "sweep", "cluster"])
def test_a_pickled_result_of_a_run_keeps_its_figures(release, name):
    assert_keeps(release.unpickle(f"run-{name}").to_dict(), release.expected["runs"][name])


@pytest.mark.parametrize(
    ("name", "use", "key"),
    [
        ("default", "decision_function(new)", "decision_function"),
        ("plugin-measure", "decision_function(new)", "decision_function"),
        ("loaded-default", "predict(new)['score']", "loaded"),
    ],
    ids=["default", "plugin-measure", "loaded"],
)
def test_a_pickle_opens_before_corrpipe_is_imported(release, repo, name, use, key):
    case = name.removeprefix("loaded-")
    script = f"""
import pickle
model = pickle.load(open("pickles/{name}.pkl", "rb"))
*_, new = pickle.load(open("pickles/{case}-input.pkl", "rb"))
print(model.{use}.tolist())
"""
    then = release.expected["classifiers"][case][key]
    now = json.loads(python(repo, "-c", script, cwd=release.project))
    assert_keeps(now, then["score"] if key == "loaded" else then)


# Examples and plugins


def test_the_example_pipelines_run_unchanged(release, cli, tmp_path, monkeypatch):
    for folder in ("examples", "plugins"):
        shutil.copytree(release.source / folder, tmp_path / folder)
    shutil.copy(release.source / "pipeline.yaml", tmp_path)
    for folder in (tmp_path, tmp_path / "examples"):  # Copying a store is much quicker than making one.
        shutil.copytree(release.project / "mlruns", folder / "mlruns")
    monkeypatch.chdir(tmp_path)
    examples = sorted(Path("examples").glob("*.yaml"))
    assert len(examples) > len(NOISES)
    for file in ["pipeline.yaml", *examples]:
        result = json.loads(cli("run", file, "--json"))
        for trial in result.get("trials", [result]):
            assert "error" not in trial, file
            assert trial.get("test", trial)["metrics"]["auc"]["true"] > 0.8, file


def test_the_plugin_files_load_and_conform(release, cli):
    from corrpipe import testing

    files = release.plugins()
    listing = cli("plugins", "--json", *(part for file in files for part in ("--plugin", file)))
    assert [file.name for file in files if file.name not in listing] == []
    testing.check_measure("mcc", plugins=files)
    testing.check_measure("lee_liu", plugins=files)
    testing.check_estimator("roc_slope", plugins=files)
    testing.check_noise_model({"name": "two_unlabelled", "richer": 0.8, "poorer": 0.3}, plugins=files)


@pytest.mark.parametrize(
    "options",
    [
        {"measure": "mcc", "estimator": "roc_slope"},
        {"measure": "lee_liu", "backend": "menon_network"},
        {"noise": {"name": "two_unlabelled", "richer": 0.8, "poorer": 0.1, "population": 0.4}},
    ],
    ids=["mcc-roc_slope", "lee_liu-menon_network", "two_unlabelled"],
)
def test_the_plugin_files_train_a_model(release, options):
    X, y, new = release.unpickle("logistic-input")
    model = corrpipe.CorruptedLabelClassifier(**{"backend": "logistic", **options}, plugins=release.plugins())
    truth = pd.read_csv(release.project / "new.csv")["y_true"]
    assert np.mean(model.fit(X, y).predict(new) == truth) > 0.8


# The interface


def test_every_public_name_imports(release):
    names = release.expected["names"]
    assert {"corrpipe:load", "corrpipe.contracts:Backend.fit", "corrpipe.testing"} <= set(names)
    for name in names:
        pkgutil.resolve_name(name)


def test_every_public_signature_takes_the_released_calls(release):
    signatures = release.expected["signatures"]
    assert {"corrpipe:evaluate", "corrpipe:CorruptedLabelClassifier.fit"} <= set(signatures)
    for path, parameters in signatures.items():
        now = inspect.signature(pkgutil.resolve_name(path))
        named = [each for each in parameters if not each[1].startswith("VAR_")]
        by_position = [name for name, kind, _ in named if kind != "KEYWORD_ONLY"]
        only_position = [name for name, kind, _ in named if kind == "POSITIONAL_ONLY"]
        by_keyword = {name: name for name, kind, _ in named if kind != "POSITIONAL_ONLY"}
        required = {name: name for name, _, default in named if default is None and name in by_keyword}
        try:
            now.bind(*only_position, **by_keyword)
            now.bind(*only_position, **required)
            bound = now.bind_partial(*by_position).arguments
        except TypeError as error:
            pytest.fail(f"{path}: {error}")
        assert list(bound) == by_position, path
        for name, _, default in named:
            if default is not None and name in now.parameters:
                assert repr(now.parameters[name].default) == default, f"{path}: the default of {name}"


def test_no_contract_demands_a_new_method(release):
    assert release.expected["abstract"]["corrpipe.contracts:Measure"]
    for path, methods in release.expected["abstract"].items():
        assert set(getattr(pkgutil.resolve_name(path), "__abstractmethods__", ())) <= set(methods), path


def test_every_command_keeps_its_flags(release, cli):
    assert "--set" in release.expected["flags"]["run"]
    for command, flags in release.expected["flags"].items():
        assert set(flags) <= set(re.findall(r"--[\w-]+", cli(command, "--help"))), command


def test_the_package_runs_as_a_module(repo, tmp_path):
    assert corrpipe.__version__ in python(repo, "-m", "corrpipe", "--version", cwd=tmp_path)
