import json
from contextlib import chdir

import pandas as pd
import pytest

import corrpipe
from corrpipe.cli import main
from corrpipe.errors import InputError, PluginError
from tests.sweeps.support import children, sweep_project, trainings
from tests.tracking.support import client_of, noisy_table

pytestmark = pytest.mark.usefixtures("quick_reports")
BEST = "backend=column, measure=err, seed=0"


def command(folder, capfd, *arguments):
    capfd.readouterr()
    with chdir(folder), pytest.raises(SystemExit) as stop:
        main(arguments)
    return stop.value.code, *capfd.readouterr()


def test_each_trial_is_a_nested_run_named_for_what_differs(swept):
    runs = children(swept.store, swept.result.run_id)
    assert len(runs) == 12
    for name, run in runs.items():
        assert run.info.status == ("FAILED" if "index=99" in name else "FINISHED")
    assert runs[BEST].info.run_name == f"★ plain, err, 0 · best, estimated · {BEST}"
    broken = runs["backend=column(index=99), measure=f1, seed=1"]
    assert broken.info.run_name.startswith("✗ 99, f1, 1 · failed: The backend 'column'")
    assert runs[BEST].info.run_id == swept.result.best.run_id
    assert runs["backend=column(index=1), measure=f1, seed=1"].data.params["backend.index"] == "1"
    assert len({frozenset(run.data.metrics) for run in runs.values() if run.data.metrics}) == 1
    parent = client_of(swept.store).get_run(swept.result.run_id)
    assert (parent.info.status, parent.data.tags["reason"]) == ("FINISHED", "4 of 12 trials failed.")


def test_trials_that_differ_in_the_measure_train_once(swept):
    assert [column for _, column in trainings(swept.store.project)] == [1, 1, 0, 0, 99, 99]


def test_the_document_has_the_best_and_every_trial_in_order(swept):
    document = json.loads(json.dumps(swept.result.to_dict(), allow_nan=False))
    assert document["best"] == document["trials"][4]
    assert document["best"] == json.loads((swept.store.project / "out" / "result.json").read_text())
    failed = document["trials"][8]
    assert failed["params"]["backend.index"] == 99
    assert "'column'" in failed["error"] and "IndexError" in failed["error"]


def test_the_better_backend_wins_clearly_and_its_measures_tie(swept):
    rows = swept.result.ranking["candidates"]
    assert [(row["rank"], row["tied_with_best"]) for row in rows[1:]] == [(1, True), (3, False), (3, False)]
    seeds = [trial.metrics["auc"].observed for trial in swept.result.trials[4:6]]
    assert rows[0]["value"] == pytest.approx(sum(seeds) / 2)
    assert rows[1]["gap"]["value"] == 0


def test_latest_the_sweep_and_the_registry_all_name_the_best_model(swept):
    best = swept.store.find.run(swept.result.best.run_id).folder / "model"
    assert swept.store.find.model("latest") == swept.store.find.model(swept.result.run_id) == best
    version = client_of(swept.store).get_model_version_by_alias("churn", "best")
    assert (version.run_id, swept.result.registered) == (swept.result.best.run_id, "models:/churn/1")


def test_a_trial_has_the_figures_of_the_same_run_alone(swept, project):
    alone = corrpipe.run(sweep_project(project, {"seed": [1]}), {"seed": 1, "measure": "f1"})
    trial = swept.result.trials[7]
    assert (trial.metrics, trial.noise, trial.threshold) == (alone.metrics, alone.noise, alone.threshold)


def test_compare_agrees_with_the_sweep(swept, capfd):
    status, out, _ = command(swept.store.project, capfd, "compare", "--json")
    runs = json.loads(out)["runs"]
    assert (status, [run["rank"] for run in runs]) == (0, [1] * 4 + [3] * 4)
    best = next(run for run in runs if run["run_id"] == swept.result.best.run_id)
    assert best["metrics"]["auc"].items() <= swept.result.best.metrics["auc"].to_dict().items()

    status, out, err = command(swept.store.project, capfd, "compare", "--experiment", "churn")
    assert all(text in out for text in (best["run_id"][:8], best["verdict"], "measure=f1", "observed AUC"))
    assert "different data" not in err
    status, _, err = command(swept.store.project, capfd, "compare", "--experiment", "chrun")
    assert status == 2 and "Did you mean 'churn'?" in err


def test_an_interrupted_sweep_resumes_unless_its_table_changed(store):
    file = sweep_project(store.project, {"backend.index": [0, 1]})
    for table in (noisy_table(seed=1), noisy_table(seed=2)):
        table.to_csv(store.project / "table.csv", index=False)
        (store.project / "interrupt-1").touch()
        with pytest.raises(KeyboardInterrupt):
            corrpipe.run(file)
    assert [run.info.status for run in client_of(store).search_runs(["1"])].count("KILLED") == 4

    sweep = corrpipe.run(file, {"compute.threads": 1})
    assert [column for _, column in trainings(store.project)] == [0, 1, 0, 1, 1]
    assert [run.info.status for run in children(store, sweep.run_id).values()] == ["FINISHED"] * 2
    assert sweep.best.params["backend.index"] == 0
    resumed = client_of(store).get_run(sweep.run_id)
    assert resumed.info.run_name == f"estimated · {sweep.run_id[:8]} · sweep of backend.index"
    assert "reason" not in resumed.data.tags
    assert corrpipe.run(file).run_id != sweep.run_id, "a finished sweep is not resumed"


def test_a_refused_trial_fails_alone_and_an_unmet_requirement_registers_nothing(store, capfd):
    keys = {"require": {"auc_observed": 0.99}, "tracking": {"register": "churn"}}
    sweep_project(store.project, {"estimator": ["top_bin", "elkan_noto"]}, **keys)
    status, out, _ = command(store.project, capfd, "run")
    assert status == 3
    assert "1 trial: estimator=elkan_noto" in out
    assert client_of(store).search_registered_models() == []
    *trials, parent = (run.info.run_name for run in client_of(store).search_runs(["1"]))
    assert parent.startswith("✗ failed require: auc_observed is")
    assert trials[0].startswith("✗ ★ top_bin · best, failed require: auc_observed is")


@pytest.mark.parametrize(
    ("grid", "data", "message"),
    [
        ({"mesure": ["err", "f1"]}, {}, "Did you mean 'measure'"),
        ({"seed": [0, 1]}, {"label": "lable"}, "'label'"),
    ],
)
def test_what_would_fail_every_trial_leaves_one_failed_run(store, grid, data, message):
    with pytest.raises(InputError, match=message):
        corrpipe.run(sweep_project(store.project, grid, data=data))
    (run,) = client_of(store).search_runs(["1"])
    assert (run.info.status, run.data.tags["corrpipe.kind"]) == ("FAILED", "sweep")
    assert message in run.info.run_name


def test_a_sweep_whose_trials_all_fail_has_failed(store):
    with pytest.raises(PluginError, match="All 2 trials failed"):
        corrpipe.run(sweep_project(store.project, {"backend.index": [98, 99]}))
    assert {run.info.status for run in client_of(store).search_runs(["1"])} == {"FAILED"}


def test_other_labels_are_not_comparable_but_other_columns_are(project):
    table = noisy_table().assign(cleaner=lambda frame: frame["truth"])
    grid = {"data": [{"ignore": ["cleaner"]}, {"ignore": ["cleaner", "signal"]}, {"label": "cleaner"}]}
    grid["data"] = [
        {"path": "table.csv", "label": "label", "truth": "truth", **each} for each in grid["data"]
    ]
    ranking = corrpipe.run(sweep_project(project, grid, table=table)).ranking
    assert [row["rank"] for row in ranking["candidates"]] == [1, 2, None]
    assert ranking["candidates"][2]["value"] > ranking["candidates"][0]["value"]
    assert "Not comparable" in ranking["notes"][-1]


def test_checked_rows_part_trials_with_the_same_scores(project):
    table = noisy_table()
    checked = table.sample(200, random_state=0)["truth"]
    pd.DataFrame({"row": checked.index, "verified": checked}).to_csv(project / "checked.csv", index=False)
    timid = {"name": "cost", "false_positive": 5000, "false_negative": 1}
    data = {"verified": {"path": "checked.csv", "random": True}}
    sweep = corrpipe.run(sweep_project(project, {"measure": [timid, "err"]}, data=data))
    assert (sweep.ranking["ranked_by"], sweep.best.measure) == ("err", "err")
    assert not sweep.ranking["candidates"][1]["tied_with_best"]
