"""The driver's peak memory as a partitioned table grows tenfold, on a cluster of two worker processes."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import SYMBOLS, table
from benchmarks.processes import command

COLUMNS, PART_ROWS = 20, 50_000
RHO_POS, RHO_NEG = 0.2, 0.1
PIPELINE = "data: {path: table, label: label, id: id}\nnoise: ccn\n"
DASK = ["--set", "compute.dask=local", "--set", "compute.threads=2"]
COMMANDS = {
    "`run`": ["run", "--out", "out", *DASK],
    "`predict`": ["predict", "out/model", "table", "--out", "scores.parquet", *DASK],
    "`review`": ["review", "latest", "--rows", "300", "--out", "review.csv"],
    "`run` without Dask": ["run", "--out", "alone", "--set", "compute.threads=2"],
}


def cluster(options: Options) -> Tables:
    sizes = (100_000, 400_000) if options.quick else (400_000, 4_000_000)
    found = collect("cluster", ({"rows": rows} for rows in sizes), measure, options)
    found = found.set_index("rows").rename("{:,} rows".format).T
    is_rate = found.index.str.startswith("ρ")
    yield table(f"On {COLUMNS} columns. A peak is the driver's.", "", found[~is_rate], 0)
    yield table(f"The estimates of ρ₊ = {RHO_POS} and ρ₋ = {RHO_NEG}:", "", found[is_rate], 3)


def measure(rows: int) -> Row:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_table(folder / "table", rows)
        (folder / "pipeline.yaml").write_text(PIPELINE)
        found: Row = {"The table as float32, MiB": rows * COLUMNS * 4 / 2**20}
        for name, arguments in COMMANDS.items():
            used = command(arguments, scratch)
            found[f"{name}, peak MiB"] = used["peak GB"] * 1e9 / 2**20
            found[f"{name}, seconds"] = used["seconds"]
        for name, out in (("on the cluster", "out"), ("without Dask", "alone")):
            noise = json.loads((folder / out / "result.json").read_text())["noise"]
            found |= {f"{SYMBOLS[rate]} {name}": noise[rate]["value"] for rate in ("rho_pos", "rho_neg")}
    return found


def write_table(folder: Path, rows: int) -> None:
    """Two Gaussian classes that differ in five columns, written one part at a time."""
    folder.mkdir()
    for start in range(0, rows, PART_ROWS):
        rng = np.random.default_rng(start)
        truth = rng.random(PART_ROWS) < 0.4
        values = rng.standard_normal((PART_ROWS, COLUMNS), dtype=np.float32)
        values[truth, :5] += 1.8
        frame = pd.DataFrame(values).add_prefix("x")
        frame["id"] = np.arange(start, start + PART_ROWS)
        frame["label"] = truth ^ (rng.random(PART_ROWS) < np.where(truth, RHO_POS, RHO_NEG))
        frame.to_parquet(folder / f"part.{start // PART_ROWS}.parquet", index=False)
