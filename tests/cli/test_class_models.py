"""A model of more than two classes, from its run to its predictions; and anyone's probabilities."""

import json
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from mlflow import pyfunc

import corrpipe
from corrpipe.learning import storage
from tests.problems import make_classes

NAMES = np.array(["None of these", "a/b, c", "größe"])
COLUMNS = ["prediction", "probability", *(f"probability_{name}" for name in NAMES)]


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, data = tmp_path_factory.mktemp("classes"), make_classes()
    table = pd.DataFrame(data.X, columns=["x", "y", "z"]).assign(kind=NAMES[data.labels])
    table.assign(**{f"p_{NAMES[at]}": data.probabilities[:, at] for at in (2, 0, 1)}).to_csv(
        folder / "scored.csv", index=False
    )
    table.to_csv(folder / "table.csv", index=False)
    with chdir(folder):
        pipeline = {"data": {"path": "table.csv", "label": "kind", "classes": "all"}, "backend": "logistic"}
        corrpipe.run(pipeline | {"noise": "ccn"}, out="out")
    return folder, data, table


@pytest.fixture
def run(trained, monkeypatch):
    monkeypatch.chdir(trained[0])
    return trained[1:]


def test_the_files_name_the_likeliest_class(run):
    data, _ = run
    suspects, inferred = pd.read_csv("out/suspects.csv"), pd.read_csv("out/inferred_labels.csv")
    assert list(suspects) == ["row", "kind", "likeliest", "suspicion"]
    worst = suspects[:50]
    assert (worst["likeliest"] == NAMES[data.truth[worst["row"]]]).all()
    assert (worst["likeliest"] != worst["kind"]).all()
    assert np.mean(inferred["label"] == NAMES[data.truth]) > 0.97


def test_the_command_the_library_and_mlflow_predict_alike(run, cli):
    data, table = run
    done = cli("predict", "latest", "table.csv", "--out", "p.parquet", "--keep", "kind")
    written, served = pd.read_parquet("p.parquet"), pyfunc.load_model("out/model")
    assert list(written) == ["row", *COLUMNS, "kind"]
    assert np.mean(written["prediction"] == NAMES[data.truth]) > 0.97
    assert f"{(written['prediction'] == 'größe').sum()} of them predicted 'größe'" in done.err
    assert served.metadata.get_output_schema().input_names() == COLUMNS
    for model in (served, corrpipe.load("out/model")):
        pd.testing.assert_frame_equal(
            model.predict(table[["x", "y", "z"]]), written[COLUMNS], check_dtype=False
        )


def test_the_top_rows_are_the_surest_and_their_own_class_is_explained(run, cli):
    cli("predict", "latest", "table.csv", "--out", "top.csv", "--top", 200, "--explain", 1)
    top = pd.read_csv("top.csv")
    assert top["probability"].is_monotonic_decreasing
    telling = top["prediction"].map(dict(zip(NAMES, "xyz", strict=True)))
    assert np.mean(top["reason_1"].str[0] == telling) > 0.75  # A low value in another column also tells.


def test_a_release_without_classes_is_told_to_upgrade(run, trained, monkeypatch):
    assert json.loads((trained[0] / "out/model/data/model/corrpipe.json").read_text())["format_version"] == 3
    monkeypatch.setattr(storage, "FORMAT_VERSION", 2)
    with pytest.raises(corrpipe.InputError, match="Upgrade"):
        corrpipe.load("out/model")


@pytest.mark.parametrize("scores", [["p_*"], [f"p_{name}" for name in NAMES]], ids=["pattern", "list"])
def test_out_of_fold_columns_show_the_noise(run, cli, scores):
    result = cli(
        "evaluate", "scored.csv", "--label", "kind", "--score", *scores, "--out-of-fold", "--json"
    ).json
    assert (result["verdict"], result["params"]["out_of_fold"]) == ("estimated", True)
    assert [row[(at + 1) % 3]["value"] for at, row in enumerate(result["noise_matrix"])] == pytest.approx(
        [0.2] * 3, abs=0.06
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--score", "q_*"], "matches no column"),
        (["--score", "p_*", "--threshold", "0.5"], "no threshold"),
        (["--model", "out/model", "--set", "data.classes=all"], "--score 'probability_*'"),
        (
            ["--score", "p_*", "--set", "data.classes=[1, 2, 3]", "--set", "require.classes={7: {f1: 0.5}}"],
            "names '7', which is no class",
        ),
        (["--model", "out/model", "--out-of-fold"], "no folds"),
        (["--model", "out/model", "--set", "data.positive=größe"], "predicts more than two classes"),
    ],
)
def test_what_has_no_meaning_for_classes_is_refused(run, cli, arguments, message):
    assert message in cli("evaluate", "scored.csv", "--label", "kind", *arguments, status=2).err


def test_the_table_may_follow_a_score(run, cli):
    assert "no column" in cli("evaluate", "--score", "q_*", "scored.csv", "--label", "kind", status=2).err
