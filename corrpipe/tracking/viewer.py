"""MLflow's own UI, served on loopback for the project's store."""

import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException

from corrpipe.errors import InputError
from corrpipe.redaction import redact_known
from corrpipe.tracking import saved_view
from corrpipe.tracking.connection import TrackingError
from corrpipe.tracking.environment import DEFAULTS
from corrpipe.tracking.history import Experiment
from corrpipe.tracking.store import Store

HOST = "127.0.0.1"
USUAL_PORTS = range(5000, 5050)
#: MLflow keeps its mode and its columns in the browser's own storage, which no link can set.
MODE_HINT = (
    'In a new browser, click "Model training" and "Override saved view" once, so that the runs and their '
    "columns stay. Closing the Assistant's panel makes room for more figures."
)


def runs_table(address: str, experiment: Experiment | None) -> str:
    """The link to an experiment's runs. Without `workflowType`, a fresh browser lands on other pages."""
    page = "experiments" if experiment is None else f"experiments/{experiment.id}/runs"
    address = re.sub(r"(?<=://).*@", "", address).partition("?")[0].rstrip("/")
    saved = f"&viewStateShareKey={saved_view.KEY}" if experiment and saved_view.TAG in experiment.tags else ""
    return f"{address}/#/{page}?workflowType=machine_learning{saved}"


def choose_port(asked: int | None) -> int:
    for port in USUAL_PORTS if asked is None else [asked]:
        try:
            socket.create_server((HOST, port)).close()
        except OSError:
            continue
        return port
    raise InputError(f"Port {asked or USUAL_PORTS[0]} is taken, or not allowed. Choose another with --port.")


@contextmanager
def serving_ui(store: Store, port: int) -> Iterator["subprocess.Popen[bytes]"]:
    """The server's process, once it answers. It is stopped when the block ends."""
    connection = store.connection
    root = connection.database.artifact_root if connection.database else store.journal.folder / "runs"
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port)]
    command += ["--workers", "1", "--no-serve-artifacts", "--default-artifact-root", root.as_uri()]
    environment = {
        **{key: value for key, value in DEFAULTS.items() if "DISABLE" in key},
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_ENABLE_AI_GATEWAY": "false",
        "MLFLOW_MODEL_CATALOG_URI": "",  # Prices of language models, which it would fetch from the internet.
        **os.environ,
        # Not as an argument, where every user of the machine could read a database's password.
        "MLFLOW_BACKEND_STORE_URI": connection.uri,
        "MLFLOW_TRACKING_URI": connection.uri,
    }
    # An empty working folder, so that no file of the project is imported in place of a module.
    with tempfile.TemporaryFile() as log, tempfile.TemporaryDirectory() as empty:
        server = subprocess.Popen(command, env=environment, cwd=empty, stdout=log, stderr=log)
        try:
            while server.poll() is None and not _is_up(port):
                time.sleep(0.2)
            if server.poll() is None:
                yield server
            if server.poll():
                log.seek(0)
                last = "\n".join(log.read().decode(errors="replace").splitlines()[-5:])
                raise TrackingError(f"The MLflow UI stopped:\n{redact_known(last, connection.uri)}")
        finally:
            server.terminate()
            server.wait()


def _is_up(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, port, timeout=2)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == 200
    return False
