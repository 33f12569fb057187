import numpy as np
import pandas as pd
import pytest

import corrpipe

EVALUATE = ["evaluate", "scored.csv", "--label", "churned", "--json", "--set", "data.truth=y_true"]
RATES = ["--set", "noise.rho_pos=0.15", "--set", "noise.rho_neg=0.15"]


@pytest.fixture
def scored(project, customers):
    table = customers()
    jitter = np.random.default_rng(1).normal(size=(2, len(table)))
    table = table.assign(
        good=(2.5 * table["y_true"] + jitter[0]).round(3), poor=(table["y_true"] + jitter[1])
    )
    table.to_csv("scored.csv", index=False)
    return table


def test_the_command_is_the_function_and_is_tracked(cli, scored, last_run):
    result = cli(*EVALUATE, *RATES, "--score", "good", "--threshold", "1", "--out", "judged").json
    noise = {"name": "ccn", "rho_pos": 0.15, "rho_neg": 0.15}
    expected = corrpipe.evaluate(scored["churned"], scored["good"], noise=noise, threshold=1)
    assert (result["verdict"], result["threshold"], result["model_uri"]) == ("given", 1, None)
    for name in ("auc", "err"):
        assert result["metrics"][name]["value"] == pytest.approx(expected.metrics[name].value)
    run = last_run()
    assert (run.info.run_id, run.data.params["score"]) == (result["run_id"], "good")
    assert len(pd.read_csv("judged/suspects.csv")) == 600
    cli("predict", "latest", "scored.csv", "--out", "scores.csv")


def test_the_other_columns_make_a_reference_model(cli, scored):
    result = cli(*EVALUATE, "--score", "poor", "--score", "good", "--set", "backend=logistic").json
    assert (result["verdict"], result["comparison"]["better"]) == ("estimated", "good")
    assert result["metrics"]["auc"]["value"] == pytest.approx(result["metrics"]["auc"]["true"], abs=0.05)


def test_scores_alone_are_uncertain_until_rows_are_checked(cli, scored):
    scored.loc[3, "good"] = None
    scored[["churned", "good", "y_true"]].to_csv("scored.csv", index=False)
    alone = cli(*EVALUATE, "--score", "good").json
    assert (alone["verdict"], alone["rows"]) == ("uncertain", 599)
    assert "blank_scores" in {warning["code"] for warning in alone["warnings"]}

    cli("review", "latest", "--rows", 200, "--out", "review.csv")
    sheet = pd.read_csv("review.csv")
    sheet.assign(verified=scored["y_true"][sheet["row"]].to_numpy()).to_csv("review.csv", index=False)
    assert (
        cli(*EVALUATE, "--score", "good", "--set", "data.verified=review.csv").json["verdict"] == "verified"
    )


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        (["--score", "god"], "Did you mean 'good'"),
        (["--score", "plan"], "must hold numbers"),
        (["--score", "churned"], "one role"),
        (["--score", "good", "--score", "poor", "--score", "spend"], "or two to compare"),
        (["--score", "good", "--threshold", "nan"], "--threshold"),
        (["--score", "good", "--set", "tracking.register=m"], "trains no model"),
    ],
)
def test_wrong_input_is_refused(cli, scored, arguments, says):
    assert says in cli(*EVALUATE, *arguments, status=2).err
