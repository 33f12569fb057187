import logging
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import mlflow
import pytest

from corrpipe.errors import InputError
from corrpipe.tracking import Store, TrackingError
from corrpipe.tracking.environment import using_mlflow
from tests.tracking.support import client_of, logged_run

PRELUDE = """
import os, sys
from pathlib import Path
from corrpipe.tracking import Store
store = Store(Path(sys.argv[1]))
"""
# Forked after the slow imports, so that the runs really do start at once.
RACE = """
import alembic.op, mlflow.store.tracking.sqlalchemy_store, multiprocessing, sqlalchemy.orm
sqlalchemy.orm.configure_mappers()

def die_midway():
    alembic.op.create_index = lambda *arguments, **options: os._exit(9)
    store.open()

def run():
    with store.start_run("race", params={}):
        pass

for jobs in ([die_midway], [run] * 4):
    processes = [multiprocessing.get_context("fork").Process(target=job) for job in jobs]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
        print(process.exitcode, flush=True)
"""


def start(script, folder):
    return subprocess.Popen([sys.executable, "-c", PRELUDE + script, str(folder)], stdout=subprocess.PIPE)


def test_a_run_logs_its_params_figures_dataset_and_files(store):
    run = logged_run(store, params={"noise": "mc", "data.test.where.a (€)": "\0" + "x" * 9000})
    logged = client_of(store).get_run(run.id)
    assert logged.info.status == "FINISHED"
    assert logged.data.params == {"noise": "mc", "data.test.where.a ___": " " + "x" * 5999}
    assert logged.data.metrics["auc_observed"] == 0.7
    assert logged.data.tags["verdict"] == "estimated"
    assert logged.inputs.dataset_inputs[0].dataset.name == "customers.csv"
    assert "result.json" in [file.path for file in client_of(store).list_artifacts(run.id)]


@pytest.mark.parametrize(("error", "status"), [(ValueError, "FAILED"), (KeyboardInterrupt, "KILLED")])
def test_a_run_that_does_not_finish_is_marked_and_is_not_latest(store, error, status):
    good = logged_run(store)
    with pytest.raises(error), store.start_run("trials", params={}) as run:
        raise error("why")
    assert client_of(store).get_run(run.id).info.status == status
    assert store.find.run("latest").id == good.id


def test_sigterm_marks_the_run_killed(store):
    with pytest.raises(SystemExit), store.start_run("trials", params={}) as run:
        signal.raise_signal(signal.SIGTERM)
    assert client_of(store).get_run(run.id).info.status == "KILLED"
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_a_run_whose_process_was_killed_is_marked_by_the_next_but_a_live_one_is_not(store):
    script = "with store.start_run('trials', params={}) as run:\n print(run.id, flush=True); signal.pause()"
    with start(f"import signal\n{script}", store.project) as process:
        run_id = process.stdout.readline().decode().strip()
        logged_run(store)
        while_alive = client_of(store).get_run(run_id).info.status
        process.kill()
    logged_run(store)
    assert (while_alive, client_of(store).get_run(run_id).info.status) == ("RUNNING", "KILLED")
    assert client_of(store).get_run(run_id).info.run_name.startswith("✗ stopped: Its process was killed")


def test_a_process_that_is_killed_while_reading_leaves_a_run_but_a_live_one_does_not(store):
    script = "with store.before_run('trials', params={'seed': 1}, kind='run', name='big'):\n"
    with start(f"import signal\n{script} print(flush=True); signal.pause()", store.project) as process:
        process.stdout.readline()
        good = logged_run(store)
        while_alive = len(client_of(store).search_runs(["1"]))
        process.kill()
    store.open()
    store.open()
    _, killed = client_of(store).search_runs(["1"])
    assert (while_alive, killed.info.status, killed.data.params) == (1, "KILLED", {"seed": "1"})
    assert store.find.run("latest").id == good.id
    assert list(store.journal.notes.iterdir()) == []


def test_first_runs_at_once_all_finish_even_after_a_kill_during_creation(tmp_path):
    with start(RACE, tmp_path) as process:
        assert process.stdout.read().split() == [b"9", b"0", b"0", b"0", b"0"]
    client = client_of(Store(tmp_path))
    runs = client.search_runs([client.get_experiment_by_name("race").experiment_id])
    assert [run.info.status for run in runs] == ["FINISHED"] * 4


def test_a_moved_project_keeps_its_runs_and_models_and_leaves_nothing_behind(store, tmp_path):
    old = logged_run(store)
    store.register(old.id, "churn", "candidate")
    moved = Store(Path(shutil.move(store.project, tmp_path / "moved")))
    assert moved.find.run("latest").id == old.id
    for reference in (old.id[:8], old.model_uri, "models:/churn/1", "models:/churn@candidate"):
        assert (moved.find.model(reference) / "MLmodel").read_text() == old.id
    new = logged_run(moved)
    for run in (old, new):
        assert client_of(moved).get_run(run.id).info.artifact_uri == moved.find.run(run.id).folder.as_uri()
    assert not store.project.exists()


def test_a_store_that_is_deleted_is_made_again_in_the_same_process(store):
    logged_run(store)
    shutil.rmtree(store.project / "mlruns")
    run = logged_run(Store(store.project))
    assert Store(store.project).find.run("latest").id == run.id


def test_a_deleted_experiment_is_explained(store):
    client_of(store).delete_experiment(logged_run(store).experiment_id)
    with pytest.raises(InputError, match=r"'trials' was deleted.*experiments restore -x 1"):
        logged_run(store)


def test_a_damaged_store_is_named(store):
    store.connection.database.path.write_text("not a database, though long enough to be read as one")
    with pytest.raises(TrackingError, match=r"mlflow\.db cannot be used.*move it away"):
        logged_run(store)


@pytest.mark.parametrize("uri", ["./mlruns", "file:///tmp/mlruns", "localhost:5000", "sqlite:///:memory:"])
def test_a_uri_that_is_no_store_is_refused(tmp_path, uri):
    with pytest.raises(InputError, match=r"tracking\.uri is .* must name a server"):
        logged_run(Store(tmp_path, uri))


def test_the_yaml_wins_over_the_environment_and_paths_start_at_the_project(tmp_path, monkeypatch):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "http://127.0.0.1:1")
    assert Store(tmp_path).connection.uri == "http://127.0.0.1:1"
    assert Store(tmp_path, "sqlite:///a/b.db").connection.database.path == tmp_path / "a" / "b.db"


def test_the_callers_own_mlflow_state_is_left_alone(store, empty_database, tmp_path, monkeypatch):
    theirs = f"sqlite:///{shutil.copy(empty_database, tmp_path)}"
    monkeypatch.setattr("mlflow.tracking._tracking_service.utils._tracking_uri", theirs)
    with mlflow.start_run() as active:
        before = dict(os.environ), logging.getLogger("mlflow").level
        run = logged_run(store)
        store.register(run.id, "churn")
        assert (dict(os.environ), logging.getLogger("mlflow").level) == before
        assert (mlflow.get_tracking_uri(), mlflow.active_run().info.run_id) == (theirs, active.info.run_id)
    assert mlflow.get_run(active.info.run_id).data.metrics == {}
    assert mlflow.search_registered_models() == []


@pytest.mark.parametrize(("chosen", "in_force"), [(None, "true"), ("false", "false")])
def test_telemetry_is_off_unless_the_user_turned_it_on(monkeypatch, chosen, in_force):
    monkeypatch.delenv("MLFLOW_DISABLE_TELEMETRY")
    if chosen:
        monkeypatch.setenv("MLFLOW_DISABLE_TELEMETRY", chosen)
    with using_mlflow():
        assert os.environ["MLFLOW_DISABLE_TELEMETRY"] == in_force


def test_an_address_with_no_scheme_is_named_without_its_password(tmp_path):
    assert "hunter2" not in Store(tmp_path, "me:hunter2@localhost:5000").connection.name
