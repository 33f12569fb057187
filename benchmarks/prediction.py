"""The time to predict with a small table's default model, against LightGBM's defaults on the same rows."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import requests

from benchmarks import synthetic, tables
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import table
from benchmarks.processes import command
from benchmarks.speed import plain_lightgbm, timed
from corrpipe import CorruptedLabelClassifier

SHAPES = {
    "narrow": ("shuttle", "landsat", "spambase"),
    "wide": ("music", "fashion"),
    "categorical": ("mushroom", "bank"),
    "many rounds": ("deep rule",),
}


def _table(name: str) -> tuple[pd.DataFrame, np.ndarray]:
    if name == "deep rule":
        return synthetic.deep_categories()
    if name in tables.NATURAL:
        frame = tables.read("natural", name).dropna(subset="y_noisy")
        return tables.features_of(frame), frame["y_noisy"].to_numpy(int)
    data = tables.split(name, 0.1, 0.2, 0)
    return data.features, data.labels


def _median_seconds(action: Callable[[], object], times: int) -> float:
    action()
    return float(np.median([timed(action)[1] for _ in range(times)]))


def _case(shape: str, table: str, rows: int) -> Row:
    features, labels = _table(table)
    features = features.set_axis([f"x{at}" for at in range(features.shape[1])], axis=1)  # for LightGBM
    features = features.astype(dict.fromkeys(features.select_dtypes(exclude=["number", "bool"]), "category"))
    ours, plain = CorruptedLabelClassifier().fit(features, labels), plain_lightgbm().fit(features, labels)
    many = features.sample(rows, replace=True, random_state=0)
    row: Row = {"trained on": len(features), "columns": features.shape[1]}
    for size, batch, times, unit in (("many, s", many, 3, 1), ("one, ms", many.iloc[:1], 200, 1000)):
        seconds = [_median_seconds(lambda m=m, b=batch: m.predict(b), times) for m in (ours, plain)]
        row |= {size: unit * seconds[0], f"{size}: LightGBM": unit * seconds[1]}
        row[f"{size}: ratio"] = seconds[0] / seconds[1]
    return row


def _served(table: str) -> Row:
    """One row at a time through `mlflow models serve`, on this machine."""
    features, labels = _table(table)
    body = {"dataframe_split": json.loads(features.iloc[:1].to_json(orient="split", index=False))}
    with tempfile.TemporaryDirectory() as folder, socket.socket() as probe:
        features.assign(label=labels).to_parquet(Path(folder, "table.parquet"))
        Path(folder, "pipeline.yaml").write_text("data: {path: table.parquet, label: label}\nnoise: ccn\n")
        command(["run"], folder)
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
        probe.close()
        model = next(Path(folder).rglob("MLmodel")).parent
        serve = ["models", "serve", "-m", str(model), "-p", str(port), "--env-manager", "local"]
        path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        server = subprocess.Popen(
            [sys.executable, "-m", "mlflow", *serve],
            env=os.environ | path,
            start_new_session=True,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            return _round_trips(f"http://127.0.0.1:{port}", body, server)
        finally:
            os.killpg(server.pid, signal.SIGTERM)
            server.wait()


def _round_trips(address: str, body: dict, server: subprocess.Popen) -> Row:
    while server.poll() is None:
        with suppress(requests.ConnectionError):
            requests.get(f"{address}/ping")
            break
        time.sleep(0.5)
    calls = {
        "one row, ms": lambda: requests.post(f"{address}/invocations", json=body).raise_for_status(),
        "a ping, ms": lambda: requests.get(f"{address}/ping").raise_for_status(),
    }
    return {name: 1000 * _median_seconds(call, 100) for name, call in calls.items()}


def prediction(options: Options) -> Tables:
    rows = 10_000 if options.quick else 100_000
    cases = [
        {"shape": shape, "table": name, "rows": rows}
        for shape, names in SHAPES.items()
        for name in names[: 1 if options.quick else None]
    ]
    times = collect("prediction", cases, _case, options)
    headings = {
        "columns": "Columns",
        "many, s": f"{rows:,} rows, seconds",
        "many, s: ratio": "Times LightGBM's",
        "one, ms": "One row, ms",
        "one, ms: ratio": "Times LightGBM's",
    }
    found = times.set_index(times.table + ": " + times["shape"])[list(headings)].rename(columns=headings)
    yield table("`predict`, as a median of repeats:", "Table", found, [0, 2, 1, 1, 1])
    found = collect("served", [{"table": "spambase"}], _served, options).set_index("table")
    yield table("Through `mlflow models serve`:", "Table", found.rename(columns=str.capitalize))
