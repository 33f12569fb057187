"""The store over time: many experiments, a slow server, a newer MLflow, and models that outlive corrpipe."""

import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from alembic import command
from alembic.script import ScriptDirectory
from mlflow.store.db.utils import _get_alembic_config

import corrpipe
from corrpipe.errors import InputError
from corrpipe.tracking import Store
from corrpipe.tracking.history import current_experiment
from tests.tracking.support import client_of, logged_run, write_project


def query(path, text):
    with closing(sqlite3.connect(path)) as connection, connection:
        return connection.execute(text).fetchall()


def test_runs_are_found_past_a_thousand_experiments(store):
    run = logged_run(store, "the oldest")
    query(
        store.connection.database.path,
        "with recursive n(i) as (select 100 union all select i + 1 from n where i < 1200) "
        "insert into experiments (experiment_id, name, lifecycle_stage, creation_time) "
        "select i, 'later ' || i, 'active', 9e12 from n",
    )
    assert current_experiment(store.connection, store.journal).name == "the oldest"
    assert store.find._search(run.id[:8]) == {run.id}


def test_a_store_of_an_older_mlflow_is_copied_aside_and_upgraded(store):
    run, path = logged_run(store), store.connection.database.path
    config = _get_alembic_config(store.connection.uri)
    older = ScriptDirectory.from_config(config).get_revision("head").down_revision
    command.downgrade(config, older)
    assert client_of(opened(store.project)).get_run(run.id).info.status == "FINISHED"
    copy = path.with_name(f"mlflow.db.before-{older}")
    assert (
        query(copy, "select * from alembic_version")
        == [(older,)]
        != query(path, "select * from alembic_version")
    )
    assert query(copy, "select run_uuid from runs") == [(run.id,)]


def test_a_store_of_a_newer_mlflow_is_left_as_it_is(store):
    logged_run(store)
    path = store.connection.database.path
    query(path, "update alembic_version set version_num = 'from_the_future'")
    before = path.read_bytes()
    with pytest.raises(InputError, match="pip install --upgrade mlflow"):
        opened(store.project)
    assert path.read_bytes() == before


def opened(project, uri=None):
    (store := Store(project, uri)).connection.open()
    return store


def test_the_user_says_how_long_a_server_may_take(tmp_path, monkeypatch):
    class Slow(BaseHTTPRequestHandler):
        def do_POST(self):
            time.sleep(2)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"{}")

    monkeypatch.setitem(corrpipe.tracking.environment.IMPATIENT, "MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Slow) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        uri = f"http://127.0.0.1:{server.server_port}"
        with pytest.raises(InputError, match="timed out"):
            opened(tmp_path, uri)
        monkeypatch.setenv("MLFLOW_HTTP_REQUEST_TIMEOUT", "60")
        assert opened(tmp_path, uri).connection.is_server
        server.shutdown()


SERVING = """
import sys, mlflow.pyfunc, pandas
model = mlflow.pyfunc.load_model("out/model")
print(len(model.predict(pandas.read_csv("table.csv"))), sys.modules["corrpipe"].__file__)
"""


def test_a_model_brings_corrpipe_along(project):
    corrpipe.run(write_project(project), out=project / "out")
    assert "corrpipe" not in (project / "out/model/requirements.txt").read_text()
    done = subprocess.run([sys.executable, "-c", SERVING], cwd=project, capture_output=True, text=True)
    assert done.stdout.startswith("500 ") and "out/model/corrpipe.zip" in done.stdout, done.stderr


def test_local_dask_in_a_script_with_no_guard_fails_once(project):
    file = write_project(project, compute={"dask": "local", "threads": 2}, sweep={"grid": {"seed": [0, 1]}})
    (project / "job.py").write_text(f"import corrpipe\ncorrpipe.run({str(file)!r})\n")
    done = subprocess.run([sys.executable, "job.py"], cwd=project, capture_output=True, text=True)
    assert done.stderr.count("Traceback") == 1 and 'if __name__ == "__main__"' in done.stderr
