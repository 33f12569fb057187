"""What MLflow's table of runs shows of each way in which a run can end."""

import json
import shutil
from contextlib import chdir

import pytest

from corrpipe.cli import main
from corrpipe.errors import CannotSaveError, InputError
from corrpipe.runs.recording import shown_tags
from corrpipe.tracking import Store, saved_view
from corrpipe.tracking.batches import MODEL_TAG, batches_of
from corrpipe.tracking.registering import registering
from tests.sweeps.support import sweep_project
from tests.tracking.support import client_of, logged_run, write_project
from tests.tracking.viewing import needs_browser, viewing

#: By its `--set`, a run's exit status, its MLflow status, and the start of its name.
ENDINGS = {
    "require.auc_observed=0.99": (3, "FINISHED", "✗ failed require: auc_observed is 0.8"),
    "seed=1": (0, "FINISHED", "estimated · "),
    "backend.index=99": (1, "FAILED", "✗ failed: The backend 'column'"),
    "data.label=lable": (2, "FAILED", "✗ failed: table.csv has no column 'lable'"),
}
#: The text of a link that is not cut off, with room for the ellipsis.
SHOWN = """link => {
    const text = document.createTreeWalker(link, NodeFilter.SHOW_TEXT).nextNode(), range = new Range();
    const edge = link.closest(".ag-cell").getBoundingClientRect().right - 24;
    range.setStart(text, 0);
    for (let end = 1; end <= text.length; end++) {
        range.setEnd(text, end);
        if (range.getBoundingClientRect().right > edge) return text.data.slice(0, end - 1);
    }
    return text.data;
}"""


def command(folder, *arguments):
    with chdir(folder), pytest.raises(SystemExit) as stop:
        main(arguments)
    return stop.value.code


def runs_of(store):
    return client_of(store).search_runs(["1"], order_by=["start_time ASC"])


@pytest.fixture(scope="module")
def ended(tmp_path_factory, empty_database):
    """A store with one run for each of ENDINGS."""
    folder = tmp_path_factory.mktemp("ended")
    (folder / "mlruns").mkdir()
    shutil.copy(empty_database, folder / "mlruns")
    sweep_project(folder, {})
    write_project(folder, backend="column", plugins=["column.py"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("corrpipe.runs.outputs.page_of", lambda *arguments: "")
        for setting, (status, *_) in ENDINGS.items():
            assert command(folder, "run", "--set", setting) == status
    return Store(folder)


def test_a_name_gives_the_outcome_first_and_then_what_was_run(ended):
    runs = runs_of(ended)
    for run, (setting, (_, status, start)) in zip(runs, ENDINGS.items(), strict=True):
        assert (run.info.status, run.info.run_name[: len(start)]) == (status, start)
        assert run.info.run_name.endswith(f"{run.info.run_id[:8]} · run {setting} on table.csv")
        assert run.data.tags.get("reason", "") in run.data.tags["mlflow.note.content"]
    assert ["reason" in run.data.tags for run in runs] == [True, False, True, True]
    assert runs[3].data.params["data.label"] == "lable"
    assert ended.find.run("latest").id == runs[1].info.run_id
    with pytest.raises(InputError, match="did not finish"):
        ended.find.model(runs[3].info.run_id[:8])


def test_a_test_verdict_that_differs_is_part_of_the_outcome(ended):
    result = json.loads((ended.find.run("latest").folder / "result.json").read_text())
    result["test"] = {
        "rows": 9,
        "metrics": result["metrics"],
        "verdict": "uncertain",
        "reasons": ["Too few."],
    }
    tags = shown_tags(result, (), False)
    assert (tags["outcome"], tags["reason"]) == ("estimated, test uncertain", "Too few.")


@needs_browser
def test_every_outcome_still_shows_after_opening_a_run_and_going_back(ended):
    def outcomes():
        links = [page.get_by_role("link", name=run.info.run_name) for run in runs_of(ended)]
        return [link.evaluate(SHOWN).partition(" · ")[0].partition(":")[0] for link in links]

    expected = ["✗ failed require", "estimated", "✗ failed", "✗ failed"]
    with viewing(ended.project) as page:
        assert outcomes() == expected
        page.get_by_role("link", name="no column 'lable'").click()
        page.get_by_text("This run failed.").wait_for()
        page.go_back()
        assert outcomes() == expected


@pytest.mark.parametrize(
    "line",
    [
        "audit absent.csv --label y",
        "evaluate absent.csv --label y --score p_*",
        "evaluate absent.csv --label y --score p",
        "monitor absent/model new.csv",
        "run --set data.path=absent.parquet --set compute.dask=local",
    ],
)
def test_every_command_tracks_what_it_could_not_read(store, line):
    write_project(store.project)
    assert command(store.project, *line.split()) == 2
    (run,) = runs_of(store)
    assert (run.info.status, run.data.tags["corrpipe.kind"]) == ("FAILED", line.split()[0])
    assert run.info.run_name.startswith("✗ failed: There is no ")
    assert "absent" in run.data.tags["reason"]
    assert command(store.project, "compare") == 0


def fail_early(store, error, experiment="trials"):
    name = "run on https://me:hunter2@host/t.csv"
    with pytest.raises(type(error)) as caught, store.before_run(experiment, params={}, kind="run", name=name):
        raise error
    assert caught.value is error


@pytest.mark.parametrize(
    ("error", "status", "start"),
    [
        (KeyError("age"), "FAILED", "✗ failed: KeyError: 'age' · "),
        (MemoryError(), "FAILED", "✗ failed: The machine ran out of memory · "),
        (InputError("a b " * 23 + "s3://me:hunter2@x\0" * 900), "FAILED", "✗ failed: a b a b"),
        (KeyboardInterrupt(), "KILLED", "✗ stopped: Ctrl-C"),
        (SystemExit(143), "KILLED", "✗ stopped: Its process was told to stop"),
    ],
)
def test_any_error_gives_a_reason_without_credentials(store, error, status, start):
    fail_early(store, error)
    (run,) = runs_of(store)
    assert (run.info.status, run.info.run_name[: len(start)]) == (status, start)
    assert b"hunter2" not in store.connection.database.path.read_bytes()


def test_the_store_waits_until_the_error_has_been_printed(store, capfd, monkeypatch):
    printed = []
    monkeypatch.setattr(Store, "open", lambda store: printed.append(capfd.readouterr().err))
    assert command(store.project, "audit", "absent.csv", "--label", "y") == 2
    assert ["Error: " in each for each in printed] == [True]


def test_a_batch_is_listed_by_its_table_alone(store):
    with store.start_run("trials", params={}, kind="monitor", name="monitor a.csv", tags={MODEL_TAG: "m"}):
        pass
    assert [batch["name"] for batch in batches_of(store.connection, "m", "")] == ["a.csv"]


def test_a_store_that_fails_too_hides_nothing_and_is_told_later(store, tmp_path):
    database = store.connection.database.path
    sound = database.read_bytes()
    database.write_text("not a database, though long enough to be read as one")
    fail_early(store, InputError("why"))
    database.write_bytes(sound)
    store.open()
    assert [run.data.tags["reason"] for run in runs_of(store)] == ["why"]

    client_of(store).delete_experiment("1")
    fail_early(store, InputError("why"))
    logged_run(store, "another")

    (tmp_path / "mlruns").touch()
    fail_early(Store(tmp_path), InputError("why"))


def test_a_model_that_could_not_be_registered_says_so(store):
    run = logged_run(store)
    with pytest.raises(CannotSaveError), registering(store.connection, run.id):
        raise CannotSaveError("It cannot be saved.")
    info = client_of(store).get_run(run.id).info
    assert info.status == "FINISHED" and info.run_name.startswith("✗ not registered: It cannot be saved · ")


def test_the_released_view_is_replaced_unless_a_user_has_changed_it(store):
    widths = {"tags.`true AUC`": 110, "tags.`verdict`": 90, "tags.`require`": 85, "tags.`best`": 70}
    widths |= {f"tags.`true {name}`": 120 for name in ("ERR", "rho_pos", "rho_neg", "prior")}
    widths |= {"metrics.`auc_observed`": 140}
    widths |= {f"params.`{name}`": 130 for name in ("noise", "backend", "estimator", "measure")}
    widths |= {"tags.`require.reasons`": 400, "attributes.`Dataset`": 130}
    charts = {"auc_observed": "BAR", "auc_low": "BAR", "auc_high": "BAR", "loss": "LINE"}
    released = {
        "selectedColumns": list(widths),
        "columnOrder": ["attributes.`Run Name`", *widths],
        "columnWidths": {"attributes.`Run Name`": 200, **widths},
        "compareRunSections": [{"uuid": "corrpipe", "name": "Main figures", "display": True}],
        "compareRunCharts": [
            {"uuid": f"corrpipe-{name}", "type": kind, "metricKey": name, "metricSectionId": "corrpipe"}
            for name, kind in charts.items()
        ],
    }
    changed, today = (
        released | {"compareRunCharts": []},
        json.loads(json.loads(saved_view.tag_value())["state"]),
    )
    for name, state, expected in (("released", released, today), ("changed", changed, changed)):
        view = json.dumps({"name": "corrpipe", "createdAt": 1, "state": json.dumps(state)})
        client_of(store).create_experiment(name, tags={saved_view.TAG: view})
        tags = client_of(store).get_experiment(store.open_experiment(name)).tags
        assert json.loads(json.loads(tags[saved_view.TAG])["state"]) == expected
