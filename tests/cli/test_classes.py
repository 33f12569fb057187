"""A label with three classes, from the first run to the served model."""

import json
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import corrpipe

NAMES = np.array(["<b>cat", "dog", "fox $x$"])
PIPELINE = """\
experiment: churn
data:
  path: pets.csv
  label: kind
  classes: all
  truth: truth
  id: pet
  subgroups: town
  test: {path: later.csv}
noise: ccn
backend: logistic
"""


@pytest.fixture
def pets(project):
    """A table in which 30% of the cats are labelled as dogs."""
    luck = np.random.default_rng(0)
    truth = luck.integers(3, size=1500)
    table = pd.DataFrame(luck.normal(size=(1500, 3)) + 4 * np.eye(3)[truth], columns=["a", "b", "c"]).assign(
        pet=[f"p{row}" for row in range(1500)],
        town=luck.choice(["north", "south"], 1500),
        kind=NAMES[np.where((truth == 0) & (luck.random(1500) < 0.3), 1, truth)],
        truth=NAMES[truth],
    )
    table[:1200].to_csv("pets.csv", index=False)
    table[1200:].to_csv("later.csv", index=False)
    (project / "pipeline.yaml").write_text(PIPELINE)
    return table.set_index("pet")


def printed(cli, summary, start):
    """Run the command of the summary that starts so."""
    lines = summary.splitlines()
    assert len(lines) <= 20
    assert max(map(len, lines)) <= 80
    cli(*shlex.split(next(line for line in lines if f"corrpipe {start} " in line).partition("corrpipe ")[2]))


def test_the_printed_commands_lead_to_verified_figures_and_clean_labels(cli, pets, last_run):
    first = cli("run").out
    assert "of true '<b>cat' is labelled 'dog'." in first
    assert "On the 300 test rows, the model's true error rate" in first
    printed(cli, first, "review")
    sheet = pd.read_csv("review.csv")
    sheet.assign(verified=pets["truth"][sheet["pet"]].to_numpy()).to_csv("review.csv", index=False)

    settings = ["data.verified=review.csv", "require={verdict: verified, classes: {dog: {mislabelled: 0.1}}}"]
    second = cli("run", "--out", "out", *(part for each in settings for part in ("--set", each))).out
    result, logged = json.loads(Path("out/result.json").read_text()), last_run().data
    leak = result["noise_matrix"][0][1]
    assert (result["test"]["verdict"], result["warnings"]) == ("estimated", [])
    assert leak["low"] < 0.3 < leak["high"]
    assert logged.metrics["class.dog.prior"] == result["classes"][1]["prior"]["value"]
    assert (logged.tags["require"], logged.tags["true ERR"]) == ("passed", f"{logged.metrics['err']:.3f}")
    assert "likeliest" in Path("out/report.html").read_text()

    assert "The clean command would change" in second and " --test " in second
    cli("clean", "latest", "--out", "clean.csv")
    clean = pd.read_csv("clean.csv")
    assert (clean["clean_label"] == clean["truth"]).mean() > 0.98

    import mlflow.pyfunc

    later = pd.read_csv("later.csv")
    cli("predict", "latest", "later.csv", "--out", "scores.csv")
    scores = pd.read_csv("scores.csv")
    assert (scores["prediction"] == later["truth"]).mean() > 0.95
    for model in (corrpipe.load("out/model"), mlflow.pyfunc.load_model("out/model")):
        found = model.predict(later[["a", "b", "c", "town"]])
        assert found["prediction"].tolist() == scores["prediction"].tolist()
        np.testing.assert_allclose(found["probability_dog"], scores["probability_dog"], atol=1e-6)

    refused = cli("audit", "customers.csv", "--label", "churned", "--rates-from", "out", status=2)
    assert "had more than two classes" in refused.err


def test_a_sweep_ranks_by_the_observed_error_and_compare_keeps_yes_no_runs_apart(cli, pets):
    sweep = corrpipe.run(overrides={"sweep": {"grid": {"data.ignore": [["a", "b"], []]}}})
    worse, better = sweep.trials
    assert (sweep.ranking["ranked_by"], sweep.best) == ("err_observed", better)
    assert sweep.ranking["candidates"][1]["gap"]["low"] > 0
    assert f"{worse.metrics['err'].observed:.3f}" in str(sweep)
    assert "Observed error rate" in sweep._repr_html_()
    board = cli("compare").out
    assert "Data set 1, ranked by observed ERR" in board
    assert "ranked by observed AUC" in board
