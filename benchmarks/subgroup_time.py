"""What many subgroups add to the time of `corrpipe run` on a small table. Run it on an idle machine."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import synthetic
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import table
from benchmarks.processes import command

ROWS, COLUMNS, VALUES, CHECKS = 3_000, 5, 50, 1_500


def project(folder: Path, checks: int) -> None:
    """A table with five columns of 50 subgroups each, which are no features, and any random checks."""
    generator = np.random.default_rng(0)
    features, labels, truth = synthetic.table(ROWS, columns=10, rule="linear")
    groups = pd.DataFrame(generator.integers(VALUES, size=(ROWS, COLUMNS))).map("group {}".format)
    frame = pd.DataFrame(features).add_prefix("x").join(groups.add_prefix("by")).assign(label=labels)
    data = "path: table.parquet, label: label, ignore: ['by*']"
    if checks:
        frame["answer"] = np.where(generator.permutation(ROWS) < checks, truth, np.nan)
        data += ", verified: {column: answer, random: true}"
    frame.to_parquet(folder / "table.parquet")
    names = ", ".join(frame.filter(like="by"))
    for name, more in (("plain", ""), ("subgroups", f", subgroups: [{names}]")):
        (folder / f"{name}.yaml").write_text(f"data: {{{data}{more}}}\nnoise: ccn\n")


def _case(checks: int) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        project(Path(folder), checks)
        command(["run", "plain.yaml"], folder)  # so that neither side pays for creating the store
        return {name: command(["run", f"{name}.yaml"], folder)["seconds"] for name in ("plain", "subgroups")}


def subgroup_time(options: Options) -> Tables:
    times = collect("subgroup-time", [{"checks": 0}, {"checks": CHECKS}], _case, options).set_index("checks")
    times["Ratio"] = times.subgroups / times.plain
    headings = {"plain": "No subgroups", "subgroups": f"{COLUMNS * VALUES} subgroups"}
    yield table(f"Seconds for `corrpipe run` on {ROWS:,} rows:", "Checks", times.rename(columns=headings))
