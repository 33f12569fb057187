"""What the tests of tracking and sweeps share: small projects, and real processes on loopback."""

import os
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from mlflow import MlflowClient

from corrpipe.tracking import DataSource
from tests.servers import free_port

RESULT = {
    "rows": 10,
    "threshold": 0.5,
    "verdict": "estimated",
    "noise": {"name": "mc", "alpha": {"value": 0.1, "low": 0.0, "high": 0.2}, "prior": None},
    "metrics": {"auc": {"value": 0.9, "low": 0.8, "high": 1.0, "observed": 0.7}, "err": None},
}
DATA = DataSource("tables/customers.csv", "f" * 64, 10, 2)


def logged_run(store, experiment="trials", kind="run", params=None, rows=True):
    """A finished run with stand-in files, for tests of the store alone."""
    with store.start_run(experiment, params=params or {}, kind=kind) as run:
        for name in ["result.json", "suspects.csv", "rows/pool.npz", *["model/MLmodel"] * (kind == "run")]:
            (run.folder / name).parent.mkdir(exist_ok=True)
            (run.folder / name).write_text(run.id)
        run.log(RESULT, data=DATA, rows=rows)
    return run


def client_of(store):
    return MlflowClient(store.connection.uri)


def noisy_table(rows=500, seed=0):
    """Well-separated classes with flipped labels, and a column of each awkward kind."""
    rng = np.random.default_rng(seed)
    truth = rng.random(rows) < 0.45
    return pd.DataFrame(
        {
            "signal": (rng.normal(size=rows) + 4 * truth).round(3),
            "visits": rng.poisson(3 + 2 * truth),
            "branch": np.where(rng.random(rows) < 0.2 + 0.6 * truth, "007", rng.choice(["7", "x"], rows)),
            "member": rng.random(rows) < 0.3 + 0.3 * truth,
            "truth": truth.astype(int),
            "label": (truth ^ (rng.random(rows) < 0.15)).astype(int),
        }
    )


def write_project(folder, table=None, **keys):
    """A table and a pipeline file in `folder`. Returns the file."""
    folder.mkdir(parents=True, exist_ok=True)
    (noisy_table() if table is None else table).to_csv(folder / "table.csv", index=False)
    data = {"path": "table.csv", "label": "label", "truth": "truth", **keys.pop("data", {})}
    pipeline = {"data": data, "noise": "ccn", "backend": "logistic", **keys}
    (folder / "pipeline.yaml").write_text(yaml.safe_dump(pipeline, sort_keys=False))
    return folder / "pipeline.yaml"


@contextmanager
def mlflow_process(arguments, folder, **environment):
    """A server of the `mlflow` command on a free loopback port. Yields its address once it answers."""
    port = free_port()
    command = [sys.executable, "-m", "mlflow", *arguments, "--host", "127.0.0.1", "--port", str(port)]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = {**os.environ, "PATH": path, "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", **environment}
    log = folder / f"server-{port}.log"
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, stderr=output, start_new_session=True
        )
    try:
        while not _answers(f"http://127.0.0.1:{port}/health"):
            assert process.poll() is None, log.read_text()
            time.sleep(0.2)
        yield f"http://127.0.0.1:{port}"
    finally:
        if process.poll() is None:
            os.killpg(process.pid, 9)
        process.wait()


def open_url(request):
    return urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=60)


def _answers(url):
    try:
        with open_url(url):
            return True
    except OSError:
        return False
