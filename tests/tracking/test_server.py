"""Tracking on a real `mlflow server`."""

import json
import select
import socket
import socketserver
import threading
import traceback
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from mlflow import MlflowClient

import corrpipe
from corrpipe.cli import main
from corrpipe.cli.ui import ui
from corrpipe.errors import InputError
from corrpipe.tracking import Store, TrackingError, environment
from corrpipe.tracking.history import find_experiment
from corrpipe.tracking.viewer import runs_table
from tests.servers import BROWSER
from tests.tracking.support import (
    DATA,
    RESULT,
    free_port,
    logged_run,
    mlflow_process,
    noisy_table,
    write_project,
)

PASSWORD = "hunter2"


@pytest.fixture(scope="module")
def server(tmp_path_factory, empty_database):
    folder = tmp_path_factory.mktemp("server")
    (folder / "mlflow.db").write_bytes(empty_database.read_bytes())
    arguments = ["server", "--backend-store-uri", "sqlite:///mlflow.db", "--workers", "1"]
    with mlflow_process(arguments, folder) as address:
        yield address


@pytest.fixture
def no_retries(monkeypatch):
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "0")


def with_password(address):
    return address.replace("://", f"://ann:{PASSWORD}@")


@contextmanager
def breakable_link(address):
    """An address that leads to the server for as long as the event that comes with it is set."""
    is_up = threading.Event()

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", urlsplit(address).port)) as far:
                other = {self.request: far, far: self.request}
                while (near := select.select(other, [], [])[0][0]) and is_up.is_set():
                    if not (data := near.recv(1 << 16)):
                        return
                    other[near].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever, args=[0.01]).start()
        is_up.set()
        try:
            yield f"http://127.0.0.1:{relay.server_address[1]}", is_up
        finally:
            relay.shutdown()


def test_a_whole_run_reaches_the_server_without_credentials_or_rows(server, tmp_path, capfd):
    tracking = {"uri": with_password(server), "register": "churn", "alias": "candidate", "rows": False}
    table = noisy_table().assign(customer=lambda frame: "customer-" + frame.index.astype(str))
    file = write_project(tmp_path / "mine", table, tracking=tracking, data={"id": "customer"})
    result = corrpipe.run(file, out=tmp_path / "out")

    client = MlflowClient(server)
    (tmp_path / "uploaded").mkdir()
    client.download_artifacts(result.run_id, "", tmp_path / "uploaded")
    uploaded = {path.name: path.read_bytes() for path in (tmp_path / "uploaded").rglob("*") if path.is_file()}
    assert {"result.json", "report.html", "pipeline.yaml", "MLmodel"} <= uploaded.keys()
    assert not {"suspects.csv", "pool.npz", "input_example.json"} & uploaded.keys()
    assert not any(b"customer-" in content for content in uploaded.values())

    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path != file]
    seen = repr([client.get_run(result.run_id), result.to_dict(), capfd.readouterr(), written])
    assert PASSWORD not in seen

    teammate = Store(tmp_path / "theirs", server)
    expected = corrpipe.load(tmp_path / "out" / "model").predict(table)
    for reference in ("models:/churn@candidate", result.run_id[:10]):
        assert corrpipe.load(teammate.find.model(reference)).predict(table).equals(expected)
    assert (Store(file.parent, server).find.run("latest", "rows").folder / "suspects.csv").is_file()
    with pytest.raises(InputError, match=r"tracking\.rows"):
        teammate.find.run(result.run_id, "rows")


@pytest.fixture(scope="module")
def contest(server, tmp_path_factory):
    """Three runs that must beat the champion, each from a project of its own: a weak, a strong and a weak.

    For each, its exit status, the version that then has the alias, and its run.
    """
    client, outcomes = MlflowClient(server), []
    for ignored in (["signal"], [], ["signal"]):
        folder = tmp_path_factory.mktemp("contender")
        noisy_table(900, seed=1).to_csv(folder / "test.csv", index=False)
        file = write_project(
            folder,
            experiment="contest",
            data={"test": "test.csv", "ignore": ignored},
            noise={"name": "ccn", "rho_pos": 0.15, "rho_neg": 0.15},
            tracking={"uri": server, "register": "fraud", "alias": "champion"},
            require={"beats": "models:/fraud@champion"},
        )
        with pytest.raises(SystemExit) as stop:
            main(["run", str(file)])
        champion = client.get_model_version_by_alias("fraud", "champion")
        run = client.get_run(Store(folder, server).find.run("latest").id)
        outcomes.append((stop.value.code, int(champion.version), run))
    return outcomes


def test_on_a_server_only_a_better_model_takes_the_alias(server, contest, tmp_path):
    statuses, versions, runs = zip(*contest, strict=True)
    assert (statuses, versions) == ((0, 0, 3), (1, 2, 2))
    assert [run.data.tags["require"] for run in runs] == ["passed", "passed", "failed"]
    client = MlflowClient(server)
    registered = {each.run_id for each in client.search_model_versions("name = 'fraud'")}
    assert registered == {run.info.run_id for run in runs[:2]}
    result = Path(client.download_artifacts(runs[2].info.run_id, "result.json", tmp_path))
    assert json.loads(result.read_text())["champion"]["model"] == "models:/fraud/2"


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium or Chrome on PATH")
def test_a_teammate_sees_the_saved_view_a_report_and_the_registry_on_the_server(server, contest, tmp_path):
    browsing = pytest.importorskip("playwright.sync_api")
    refused = contest[2][2]
    with browsing.sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=BROWSER, args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1900, "height": 1100})
        page.set_default_timeout(120_000)
        page.route(lambda url: not url.startswith((server, "blob:", "data:")), lambda route: route.abort())

        page.goto(runs_table(server, find_experiment(Store(tmp_path, server).connection, "contest")))
        page.get_by_role("link", name="failed require").first.wait_for()
        page.get_by_role("gridcell", name=refused.data.tags["reason"], exact=True).first.wait_for()

        page.goto(f"{server}/#/experiments/{refused.info.experiment_id}/runs/{refused.info.run_id}/artifacts")
        page.get_by_text("report.html").click()
        report = page.frame_locator("iframe#html")
        report.get_by_text("models:/fraud/2").first.wait_for()
        report.locator("svg").first.wait_for()

        page.goto(f"{server}/#/models/fraud")
        page.get_by_role("row").filter(has_text="Version 2").get_by_text("champion").first.wait_for()


def test_latest_is_never_a_teammates_run(server, tmp_path, capfd):
    mine, theirs, newcomer = (Store(tmp_path / name, server) for name in ("mine", "theirs", "new"))
    own, deleted, other = logged_run(mine), logged_run(mine), logged_run(theirs)
    MlflowClient(server).delete_run(deleted.id)
    assert mine.find.run("latest").id == own.id
    assert (mine.find.run(other.id, "rows").folder / "suspects.csv").read_text() == other.id
    with pytest.raises(InputError, match="no finished run"):
        newcomer.find.run("latest")
    assert capfd.readouterr().out == ""


def test_if_the_server_goes_down_files_are_kept_and_the_run_is_ended_later(server, tmp_path, no_retries):
    with breakable_link(server) as (address, is_up):
        store = Store(tmp_path, with_password(address))
        with pytest.raises(TrackingError) as caught, store.start_run("trials", params={}) as run:
            (run.folder / "model").mkdir()
            is_up.clear()
            run.log(RESULT, data=DATA)
        assert f"model and the result are kept in {run.folder}" in str(caught.value)
        assert PASSWORD not in "".join(traceback.format_exception(caught.value))
        assert store.find.model(run.id) == run.folder / "model"
        is_up.set()
        logged_run(store)
    assert MlflowClient(server).get_run(run.id).info.status == "KILLED"


@pytest.mark.parametrize("scheme", ["http", "postgresql"])
def test_an_unreachable_store_is_reported_before_the_run_starts(tmp_path, scheme, capfd):
    with pytest.raises(InputError, match=r"\*\*\*@127.0.0.1:\d+ cannot be reached") as caught:
        logged_run(Store(tmp_path, with_password(f"{scheme}://127.0.0.1:{free_port()}")))
    assert PASSWORD not in repr([traceback.format_exception(caught.value), capfd.readouterr()])


def test_a_server_that_accepts_and_never_answers_is_given_up_on(tmp_path, monkeypatch):
    monkeypatch.setitem(environment.IMPATIENT, "MLFLOW_HTTP_REQUEST_TIMEOUT", "1")
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(InputError, match="timed out"):
        logged_run(Store(tmp_path, f"http://127.0.0.1:{silent.getsockname()[1]}"))


def test_ui_links_to_the_servers_own_runs_table_without_credentials(server, tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", with_password(server))
    monkeypatch.chdir(tmp_path)
    run = logged_run(Store(tmp_path), "linked")
    ui(None)
    assert capfd.readouterr().out.startswith(f"{server}/#/experiments/{run.experiment_id}/runs?")
