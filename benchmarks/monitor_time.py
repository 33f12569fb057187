"""The time and memory of `corrpipe monitor`, against `corrpipe predict` on the same file."""

import shutil
import tempfile
from pathlib import Path

from benchmarks import synthetic
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import table
from benchmarks.processes import command

#: The default model is fitted to this many rows. Its cost for each row that it scores is the same for both.
TRAINING_ROWS = 100_000


def _case(rows: int, trained: str) -> Row:
    """Each command in a process of its own, in a project whose store already exists."""
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(Path(trained, "mlruns"), Path(folder, "mlruns"))
        synthetic.project(Path(folder), rows)
        commands = {
            "predict": ["predict", "latest", "table.parquet", "--out", "scores.parquet"],
            "monitor": ["monitor", "latest", "table.parquet"],
            "monitor --label": ["monitor", "latest", "table.parquet", "--label", "label"],
        }
        found = {name: command(arguments, folder) for name, arguments in commands.items()}
    return {f"`{name}`, {key}": value for name, measured in found.items() for key, value in measured.items()}


def monitor_time(options: Options) -> Tables:
    """From one million rows to ten. `predict` writes Parquet, which is its quickest format."""
    sizes = (500_000,) if options.quick else (1_000_000, 10_000_000)
    with tempfile.TemporaryDirectory() as trained:
        synthetic.project(Path(trained), TRAINING_ROWS)
        command(["run"], trained)
        cases = [{"rows": rows} for rows in sizes]
        times = collect("monitor-time", cases, lambda rows: _case(rows, trained), options)
    caption = "Whole commands on 50 columns of Parquet. `predict` writes Parquet, its quickest format."
    yield table(caption, "", times.set_index("rows").rename("{:,} rows".format).T, 2)
