"""What tracking needs from MLflow beyond its public interface."""

import io
import json
import sqlite3
from contextlib import closing
from pathlib import Path

import mlflow
from mlflow.pyfunc import scoring_server
from mlflow.types.schema import AnyType, ColSpec, Schema

from corrpipe.tracking import saved_view
from corrpipe.tracking.database import _PATH_COLUMNS
from corrpipe.tracking.serving import _let_server_read_csv
from tests.tracking.support import client_of, logged_run


def test_mlflow_still_keeps_artifact_paths_only_in_the_columns_that_follow_move_mends(store):
    store.register(logged_run(store).id, "churn")
    database = store.connection.database
    with closing(sqlite3.connect(database.path)) as connection:
        query = (
            "SELECT t.name, c.name FROM sqlite_master t, pragma_table_info(t.name) c WHERE t.type = 'table'"
        )
        columns = set(connection.execute(query))
        holding = {
            (table, column)
            for table, column in columns
            if connection.execute(
                f'SELECT 1 FROM "{table}" WHERE instr("{column}", ?)', (database.artifact_root.as_uri(),)
            ).fetchone()
        }
    assert {("runs", "artifact_uri")} <= holding <= set(_PATH_COLUMNS) <= columns


def test_mlflow_still_marks_a_deleted_run_where_is_deleted_looks(store):
    run, database = logged_run(store), store.connection.database
    assert not database.is_deleted(run.id)
    client_of(store).delete_run(run.id)
    assert database.is_deleted(run.id)


def test_mlflow_still_serves_csv_through_the_parser_that_serving_replaces(monkeypatch):
    monkeypatch.setattr(scoring_server, "parse_csv_input", scoring_server.parse_csv_input)  # to restore it
    assert "parse_csv_input" in scoring_server.invocations.__code__.co_names
    _let_server_read_csv()
    schema = Schema([ColSpec(AnyType(), "code")])
    table = scoring_server.parse_csv_input(csv_input=io.StringIO("code\n007\nNA\n"), schema=schema)
    assert table["code"].tolist() == ["007", "NA"]
    for body in ("code,n\n007,1,\n8,2,\n", "code,n\n007,1\n8,2,,\n", "\ufeffcode,n,\n007,1,\n8,2\n"):
        table = scoring_server.parse_csv_input(csv_input=io.StringIO(body), schema=schema)
        assert table[["code", "n"]].to_numpy().tolist() == [["007", "1"], ["8", "2"]]


def test_mlflows_ui_still_knows_the_keys_of_the_saved_view():
    keys = {saved_view.TAG.removesuffix(saved_view.KEY), "viewStateShareKey"}
    keys |= json.loads(json.loads(saved_view.tag_value())["state"]).keys()
    for script in (Path(mlflow.__file__).parent / "server" / "js").rglob("*.js"):
        content = script.read_bytes()
        keys = {key for key in keys if key.encode() not in content}
    assert not keys
