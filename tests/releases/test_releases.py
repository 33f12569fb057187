"""What a release stored, shipped and made public still works.

Each release is taken from the git history and runs its writer. Today's code then opens what it wrote, through
the public interface alone. To cover another release, add its commit and its writer to RELEASES.

Writing takes most of the time. CORRPIPE_RELEASES names a folder that keeps what was written for the next run
of these tests. Empty it when a writer or a library changes.
"""

import functools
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
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

import corrpipe
from corrpipe.cli import main

#: Oldest first. Each writer stores all that the one before it does.
RELEASES = {
    "710c449": ("710c44976b170d87406a38bcea63bc3db091e4fd", "write_stored.py"),
    "34a79c2": ("34a79c2d0e46e4448f9af6562b8f4614a16b900d", "write_34a79c2.py"),
}
FIRST = next(iter(RELEASES))

BACKENDS = ["auto", "lightgbm", "logistic", "blend"]
NOISES = ["ccn", "pu_censoring", "pu_case_control", "mc", "pconf"]
SAVED = ["default", *BACKENDS, *NOISES, "array", "sparse", "verified", "plugin-measure", "plugin-backend"]
PICKLED = [*SAVED, "sklearn", "sklearn-blend"]
RUNS = [*BACKENDS, "sweep", "cluster", "plugin"]
# Stored since 34a79c2.
STRUCTURES = ["labellers", "labellers-checked", "by", "censoring-by", "delayed", "soft", "plugin-noise"]
REGIMES = ["auto-wide", "auto-20k", "auto-50k", "auto-200k"]
LATER_SAVED = ["text", "pretrained", "taught", "weighted", "sorted", "lists", *STRUCTURES, *REGIMES]
CLAIMS_RUNS = ["text", "taught", "labellers", "by", "delayed"]
LATER_RUNS = [*CLAIMS_RUNS, "february", "failed-trial"]
TOLERANCE = 1e-7

pytestmark = pytest.mark.filterwarnings("ignore::corrpipe.errors.CorrpipeWarning")


def since(first):
    """The names of that release and of all later ones."""
    names = list(RELEASES)
    return names[names.index(first) :]


def stored(names=(), later=()):
    """Runs a test for each of `names` in every release, and for each of `later` in those since 34a79c2."""
    cases = [(release, name) for release in RELEASES for name in names]
    cases += [(release, name) for release in since("34a79c2") for name in later]
    return pytest.mark.parametrize(("release", "name"), cases, indirect=["release"])


since_34a79c2 = pytest.mark.parametrize("release", since("34a79c2"), indirect=True)


@dataclass
class Release:
    name: str
    source: Path
    project: Path
    expected: dict

    def plugins(self, name="plugin"):
        """The release's plugin files, if the case of that name needs them."""
        return sorted((self.source / "plugins").glob("*.py")) if name.startswith("plugin") else []

    def unpickle(self, name):
        if "pretrained" in name and "pretrained" not in self.expected["classifiers"]:
            pytest.skip("the default encoder cannot be fetched")
        return pickle.loads((self.project / "pickles" / f"{name}.pkl").read_bytes())

    def run_id(self, name):
        return self.expected["runs"][name]["run_id"]

    def new_rows(self, name):
        """The file that the run of that name has scored."""
        return "new-claims.csv" if name in CLAIMS_RUNS else "new.csv"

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
        timeout=1200,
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


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return Path(os.environ.get("CORRPIPE_RELEASES") or tmp_path_factory.mktemp("releases"))


@pytest.fixture(scope="module")
def sources(repo, folder):
    """The folder of each release's files."""
    sources = {name: (folder / f"source-{name}").resolve() for name in RELEASES}
    folder.mkdir(exist_ok=True)
    for name, source in sources.items():
        if not source.exists():
            extract(repo, RELEASES[name][0], source)
    return sources


@pytest.fixture(scope="module")
def written(sources, repo, folder):
    """Gives a release by name, and runs its writer the first time."""

    @functools.cache
    def write(name):
        source, project = sources[name], (folder / f"project-{name}").resolve()
        if not (project / "expected.json").exists():
            project.mkdir()
            python(source, Path(__file__).with_name(RELEASES[name][1]), source, cwd=project)
        expected = json.loads((project / "expected.json").read_text())
        assert expected["imported"]
        assert [file for file in expected["imported"] if not Path(file).is_relative_to(source)] == []
        assert Path(corrpipe.__file__).resolve().is_relative_to(repo)
        return Release(name, source, project, expected)

    return write


@pytest.fixture(params=RELEASES)
def release(request, written):
    return written(request.param)


@pytest.fixture
def in_place(release, monkeypatch):
    """The project where the release left it, for commands that add no run."""
    monkeypatch.chdir(release.project)


@pytest.fixture
def in_copy(release, tmp_path, monkeypatch):
    classifiers = shutil.ignore_patterns("pickles", "saved", "expected.json")
    monkeypatch.chdir(shutil.copytree(release.project, tmp_path / "project", ignore=classifiers))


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
    elif isinstance(then, list) and then and all(isinstance(each, float) for each in then):
        np.testing.assert_allclose(now, then, rtol=0, atol=TOLERANCE, err_msg=path)
        assert len(now) == len(then), path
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


def assert_whole(value, path="value"):
    """Every record of corrpipe in `value`, at any depth, has all the fields that its class has today."""
    if isinstance(value, dict):
        parts = value
    elif isinstance(value, list | tuple):
        parts = dict(enumerate(value))
    elif type(value).__module__.startswith("corrpipe."):
        names = [each.name for each in fields(value)] if is_dataclass(value) else []
        assert [name for name in names if not hasattr(value, name)] == [], f"{path}: {type(value)}"
        parts = getattr(value, "__dict__", {})
    else:
        return
    for name, part in parts.items():
        assert_whole(part, f"{path}.{name}")


def assert_has_fields(record, then, path="result"):
    """Every key of the released `to_dict()` is still an attribute, at any depth."""
    if is_dataclass(record):
        for key in then.keys() - {"format_version"}:
            assert hasattr(record, key), f"{path} lost {key!r}"
            assert_has_fields(getattr(record, key), then[key], f"{path}.{key}")
    elif isinstance(record, dict):
        for key in record.keys() & then.keys():
            assert_has_fields(record[key], then[key], f"{path}.{key}")
    elif isinstance(record, tuple):
        for index, (each, was) in enumerate(zip(record, then, strict=True)):
            assert_has_fields(each, was, f"{path}[{index}]")


def assert_same_result(result, then):
    assert_keeps(result.to_dict(), then)
    assert_has_fields(result, then)
    assert_whole(result)
    assert then.get("best", then)["verdict"] in str(result).lower()


def codes(result):
    return {warning["code"] for warning in result["warnings"]}


def assert_same_table(now, then):
    assert_keeps(now.to_dict("list"), then.to_dict("list"))


def read_sheet(file):
    return pd.read_excel(file) if Path(file).suffix == ".xlsx" else pd.read_csv(file)


# Model folders


@stored(RUNS, LATER_RUNS)
def test_a_runs_model_folder_predicts_the_same(release, in_place, cli, tmp_path, name):
    plugin = ["--plugin", "network.py"] if name == "plugin" else []
    new = release.new_rows(name)
    cli("predict", f"out/{name}/model", new, "--out", tmp_path / "scores.csv", *plugin)
    assert_same_table(pd.read_csv(tmp_path / "scores.csv"), release.scores(name))
    predictions = corrpipe.load(f"out/{name}/model", plugins=plugin[1:]).predict(pd.read_csv(new))
    assert_same_table(predictions, release.scores(name)[["score", "probability", "prediction"]])


@stored(SAVED, LATER_SAVED)
def test_a_saved_classifier_predicts_the_same(release, name):
    *_, new = release.unpickle(f"{name}-input")
    model = corrpipe.load(release.project / "saved" / name, plugins=release.plugins(name))
    assert_keeps(model.predict(new).to_dict("list"), release.expected["classifiers"][name]["loaded"])


@stored(RUNS, CLAIMS_RUNS)
def test_mlflow_opens_a_runs_model(release, in_place, monkeypatch, name):
    import mlflow.pyfunc

    # MLflow puts the model's copy of the release on the path, where later Dask workers would find it.
    monkeypatch.setattr(sys, "path", sys.path.copy())
    predictions = mlflow.pyfunc.load_model(f"out/{name}/model").predict(pd.read_csv(release.new_rows(name)))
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


def test_an_old_model_is_monitored_in_ranges_and_says_what_it_lacks(release, in_copy, cli):
    result = json.loads(cli("monitor", release.run_id("logistic"), "new.csv", "--label", "churned", "--json"))
    prior, then = result["noise"]["prior"], release.scores("logistic")
    assert (result["verdict"], result["batch"]["labelled"]) == ("uncertain", 0)
    assert prior["low"] < then["probability"].mean() < prior["high"]
    assert result["batch"]["flagged"] == then["prediction"].sum()
    assert "earlier_model" in codes(result)
    assert result["batch"]["moved"] == (None if release.name == FIRST else [])
    assert_keeps(json.loads(cli("compare", "--experiment", "churn", "--json")), release.expected["compare"])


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


# Champions


def challenge(champion, test, **overrides):
    """The result of today's run on `customers.csv`, against a champion on the rows of the file `test`."""
    overrides |= {"require.beats": f"models:/{champion}", "data.test": test}
    return corrpipe.run("pipeline.yaml", overrides).to_dict()


@pytest.mark.parametrize("release", [FIRST], indirect=True)
def test_a_champion_that_remembers_no_rows_is_challenged(in_copy):
    result = challenge("churn@candidate", "new.csv")
    assert result["champion"]["model"] == "models:/churn/1"
    assert result["champion"]["metrics"]["auc"]["observed"] > 0.7
    assert "champion_rows_unknown" in codes(result)


@since_34a79c2
def test_a_champion_is_judged_as_the_release_judged_it(release, in_copy):
    result, then = challenge("monthly@champion", "unseen-rows.csv"), release.expected["runs"]["february"]
    assert result["champion"]["model"] == then["champion"]["model"]
    for name, figure in then["champion"]["metrics"].items():
        assert result["champion"]["metrics"][name]["observed"] == pytest.approx(figure["observed"]), name
    assert result["champion"]["gain"]["low"] < 0 < result["champion"]["gain"]["high"]
    assert "requirement_failed" in codes(result)
    assert not codes(result) & {"champion_rows_unknown", "champion_trained_on_test"}


@stored(later=["champion", "anonymous"])
def test_a_champion_knows_its_training_rows(in_copy, name):
    warnings = challenge(f"monthly@{name}", "february-rows.csv")["warnings"]
    (message,) = (each["message"] for each in warnings if each["code"] == "champion_trained_on_test")
    assert "400" in message and "600" in message


# Review sheets


@stored(
    ["logistic.csv", "logistic.xlsx", "cluster.csv", "evaluate.csv"],
    [f"{run}.csv" for run in [*CLAIMS_RUNS, "january", "february"]],
)
def test_review_draws_the_same_sheet_from_an_old_run(release, in_place, cli, tmp_path, name):
    cli("review", release.run_id(Path(name).stem), "--rows", 120, "--out", tmp_path / name)
    assert_same_table(read_sheet(tmp_path / name), read_sheet(name))


@stored(["logistic", "evaluate"], ["taught", "labellers", "by"])
def test_clean_writes_the_table_of_an_old_run(release, in_place, cli, tmp_path, name):
    cli("clean", release.run_id(name), "--out", tmp_path / "clean.csv")
    clean = pd.read_csv(tmp_path / "clean.csv")
    folder = Path("mlruns/runs", release.run_id(name), "artifacts")
    suspicion = pd.read_csv(folder / "suspects.csv", index_col="row")["suspicion"]
    own = clean.loc[suspicion.index]
    given, inferred = (own["clean_source"] == source for source in ("given", "inferred"))
    assert given.any()
    np.testing.assert_allclose(own["clean_probability"][given], 1 - suspicion[given], atol=1e-5)
    assert (own["clean_probability"][inferred] >= 0.5).all()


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


@stored(later=["text", "labellers", "by", "delayed"])
def test_a_stored_pipeline_runs_with_its_filled_sheet(release, in_copy, cli, name):
    result = json.loads(cli("run", f"{name}.yaml", "--set", f"data.verified=filled-{name}.csv", "--json"))
    assert result["verdict"] == "verified"
    assert result["checked"]["sampled"] == 120
    assert release.expected["runs"][name].keys() <= result.keys()


@stored(later=["text", "weighted", "labellers", "by", "delayed", "plugin-noise", "lists"])
def test_a_later_classifiers_filled_sheet_verifies_a_new_fit(release, name):
    import_plugins(release, name)
    X, y, _ = release.unpickle(f"{name}-input")
    model = clone(release.unpickle(name)).fit(X, y, verified=release.unpickle(f"{name}-sheet"))
    assert model.result_.verdict == "verified"
    assert model.result_.checked.sampled == 100


@since_34a79c2
def test_a_run_on_lists_keeps_its_scores_and_its_fingerprint(release, in_copy, cli):
    run = release.run_id("lists")
    cli("predict", run, "new-lists.parquet", "--out", "again.csv")
    assert_same_table(pd.read_csv("again.csv"), release.scores("lists"))
    cli("review", run, "--rows", 120, "--out", "again.xlsx")
    assert read_sheet("again.xlsx")["ticket"].equals(read_sheet("lists.csv")["ticket"])
    cli("clean", run, "--out", "clean.parquet")
    result = corrpipe.run(
        "pipeline.yaml", {"data.path": "lists.parquet", "data.verified": "filled-lists.csv"}
    )
    assert result.checked.sampled == 120
    assert "embedding" in result.importance


@since_34a79c2
@pytest.mark.parametrize("months", [["january"], ["january", "february"]], ids=["one", "both"])
def test_a_sheet_still_counts_when_its_table_has_grown(in_copy, months):
    sheets = [f"filled-{month}.csv" for month in months]
    overrides = {"data.path": "february-rows.csv", "data.verified": sheets}
    result = corrpipe.run("pipeline.yaml", overrides).to_dict()
    assert result["verdict"] == "verified"
    assert result["checked"]["sampled"] == 120 * len(months)
    assert ("rows_not_sampled" in codes(result)) == ("february" not in months)
    truth = (pd.read_csv("february-rows.csv")["y_true"] == "yes").mean()
    assert result["noise"]["prior"]["low"] < truth < result["noise"]["prior"]["high"]


# Pickles


def import_plugins(release, name):
    """A pickle that holds a local plugin's objects opens only once corrpipe has read that file."""
    if name in ("plugin-backend", "plugin-noise"):
        corrpipe.load(release.project / "saved" / name, plugins=release.plugins())


@stored(PICKLED, LATER_SAVED)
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
        if "truth_proba" in then:
            now["truth_proba"] = each.truth_proba_
        if name != "pconf":
            now["review"] = each.review(rows=100).to_dict("list")
        if name.startswith("pu_") and release.name == FIRST:  # Its sheets may lack 15% of a rare label.
            assert (y[now["review"]["row"]] == 1).sum() >= 14
            assert list(map(len, now["review"].values())) == [100] * len(now["review"])
            then.pop("review", None)
        assert_keeps(now, then)
    assert_whole(model)
    assert_same_result(model.result_, then["result"])
    assert repr(model).startswith("CorruptedLabelClassifier(")


@since_34a79c2
def test_a_pickled_classifier_with_no_features_gives_the_same(release):
    model, then = release.unpickle("votes-alone"), release.expected["votes-alone"]
    now = {
        "truth_proba": model.truth_proba_,
        "suspicion": model.suspicion_,
        "result": model.result_.to_dict(),
        "review": model.review(rows=100).to_dict("list"),
    }
    assert_keeps(now, then)
    assert_whole(model)


@stored(SAVED, LATER_SAVED)
def test_a_pickled_classifier_can_be_saved(release, tmp_path, name):
    import_plugins(release, name)
    *_, new = release.unpickle(f"{name}-input")
    release.unpickle(name).save(tmp_path / "model")
    predictions = corrpipe.load(tmp_path / "model", plugins=release.plugins(name)).predict(new)
    assert_keeps(predictions.to_dict("list"), release.expected["classifiers"][name]["loaded"])


@stored(SAVED, LATER_SAVED)
def test_a_pickled_loaded_model_predicts_the_same(release, name):
    import_plugins(release, name)
    *_, new = release.unpickle(f"{name}-input")
    model = release.unpickle(f"loaded-{name}")
    assert_whole(model)
    predictions = model.predict(new)
    assert_keeps(predictions.to_dict("list"), release.expected["classifiers"][name]["loaded"])


def test_a_pickled_evaluation_keeps_its_figures(release):
    result, then = release.unpickle("evaluate"), release.expected["evaluate"]
    assert_same_result(result, then)
    assert result.comparison.better == then["comparison"]["better"]
    assert result.metrics["auc"].value == then["metrics"]["auc"]["value"]


@stored(["logistic", "sweep", "cluster"], LATER_RUNS)
def test_a_pickled_result_of_a_run_keeps_its_figures(release, name):
    assert_same_result(release.unpickle(f"run-{name}"), release.expected["runs"][name])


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


def test_the_example_pipelines_run_unchanged(release, sources, cli, tmp_path, monkeypatch):
    for folder in ("examples", "plugins"):
        shutil.copytree(release.source / folder, tmp_path / folder)
    shutil.copy(release.source / "pipeline.yaml", tmp_path)
    for folder in (tmp_path, tmp_path / "examples"):  # Copying a store is much quicker than making one.
        shutil.copytree(release.project / "mlruns", folder / "mlruns")
    monkeypatch.chdir(tmp_path)
    examples = sorted(Path("examples").glob("*.yaml"))
    assert len(examples) > len(NOISES)
    later = [sources[name] for name in since(release.name)[1:]]
    for file in [Path("pipeline.yaml"), *examples]:
        if any((each / file).exists() and (each / file).read_bytes() == file.read_bytes() for each in later):
            continue  # It runs in the test of that release.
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
    if release.name in since("34a79c2"):
        testing.check_noise_model({"name": "linear", "column": "hour"}, plugins=files)


def test_the_plugin_package_conforms(release, repo, tmp_path):
    source = release.source / "plugins" / "corrpipe-xgboost" / "src"
    script = f"""
import sys
sys.path.insert(0, {str(source)!r})
from corrpipe.testing import check_backend
check_backend("xgboost", plugins=[{str(source / "corrpipe_xgboost" / "__init__.py")!r}])
"""
    python(repo, "-c", script, cwd=tmp_path)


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
