"""Time and memory, side by side with the baselines. Run these on an otherwise idle machine."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from sklearn.metrics import roc_auc_score

from benchmarks import peers, synthetic, tables
from benchmarks.grid import cases_of
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import table, with_mean
from benchmarks.processes import command
from corrpipe import CorruptedLabelClassifier, evaluate
from corrpipe.learning.recipe import make_recipe
from corrpipe.learning.sequence import finish, train
from corrpipe.registry import Registry
from corrpipe.rows import Rows
from corrpipe.threads import default_threads

RATES = {"name": "ccn", "rho_pos": 0.2, "rho_neg": 0.1}


def timed(action: Callable[[], object]) -> tuple[object, float]:
    start = time.perf_counter()
    return action(), time.perf_counter() - start


def plain_lightgbm() -> LGBMClassifier:
    return LGBMClassifier(n_jobs=default_threads(), verbose=-1)


def _grid_case(table: str, rho_pos: float, rho_neg: float, seed: int) -> Row:
    data = tables.split(table, rho_pos, rho_neg, seed)
    dataset, recipe = Rows.of(data.features, data.labels.astype(float)), make_recipe(Registry(), noise="ccn")
    trained, training = timed(lambda: train(dataset, recipe))
    finishing = timed(lambda: finish(trained, recipe))[1]
    numbers = tables.as_numbers(data.features)[0]
    return {
        "corrpipe": training + finishing,
        "Of which after training": finishing,
        "cleanlab": peers.cleanlab_fit(peers.lightgbm(seed), numbers, data.labels, seed)[1],
    }


def grid_time(options: Options) -> Tables:
    """The time to fit each grid table. "After training" is the intervals and all else in the result."""
    _grid_case("segment", 0.1, 0.2, 0)  # so that neither side pays for its imports
    cases = cases_of(tables.GRID, tables.GRID_RATES, Options(options.quick, trials=1))
    runs = collect("grid-time", cases, _grid_case, options).drop(columns=["rho_pos", "rho_neg", "seed"])
    found = with_mean(runs.groupby("table", sort=False).mean())
    found["Times cleanlab's"] = found.corrpipe / found.cleanlab
    yield table("Seconds to fit, as a mean over the noise settings:", "Table", found, [2, 2, 2, 1])


def _pipeline(rows: int) -> Row:
    with tempfile.TemporaryDirectory() as folder:
        synthetic.project(Path(folder), rows)
        first, data = command(["run"], folder), synthetic.table(rows)[:2]
        return {
            "baseline": timed(lambda: plain_lightgbm().fit(*data))[1],
            "new": first["seconds"],
            "later": command(["run"], folder)["seconds"],
        }


def _evaluate(rows: int) -> Row:
    generator = np.random.default_rng(0)
    truth = generator.random(rows) < 0.4
    scores, labels = generator.normal(2.0 * truth), tables.flip(truth.astype(int), 0.2, 0.1, 0)
    evaluate(labels[:999], scores[:999], RATES)
    return {
        "corrpipe": timed(lambda: evaluate(labels, scores, RATES))[1],
        "baseline": timed(lambda: roc_auc_score(labels, scores))[1],
    }


def _start_up() -> Row:
    def best(*arguments: str) -> float:
        return min(
            timed(lambda: subprocess.run(arguments, check=True, capture_output=True))[1] for _ in range(5)
        )

    corrpipe = str(Path(sys.executable).with_name("corrpipe"))
    return {"corrpipe": best(corrpipe, "--help"), "baseline": best(sys.executable, "-c", "import mlflow")}


def _awkward(shape: str, rows: int) -> Row:
    features, labels = (
        synthetic.wide(rows // 20) if shape == "784 columns" else synthetic.many_categories(rows)
    )
    ours = timed(lambda: CorruptedLabelClassifier().fit(features, labels))[1]
    return {
        "rows": len(labels),
        "corrpipe": ours,
        "LightGBM": timed(lambda: plain_lightgbm().fit(features, labels))[1],
    }


def speed(options: Options) -> Tables:
    """`corrpipe run` on a million rows of 50 columns, the quick paths, and two awkward tables."""
    rows, fit = 250_000 if options.quick else 1_000_000, "a LightGBM fit"
    run = collect("run", [{"rows": rows}], _pipeline, options).iloc[0]
    scores = collect("evaluate", [{"rows": 10 * rows}], _evaluate, options).iloc[0]
    start = collect("help", [{}], _start_up, options).iloc[0]
    lines = {
        f"`corrpipe run`, {rows:,} × 50 from Parquet": (run.later, fit, run.baseline),
        "The same, into a new store": (run.new, fit, run.baseline),
        f"`evaluate`, {10 * rows:,} scores": (scores.corrpipe, "`roc_auc_score`", scores.baseline),
        "`corrpipe --help`": (start.corrpipe, "`import mlflow`", start.baseline),
    }
    cases = [{"shape": shape, "rows": rows} for shape in ("784 columns", "100,000 categories")]
    for each in collect("awkward", cases, _awkward, options).itertuples():
        lines[f"Fit, {each.rows:,} rows with {each.shape}"] = (each.corrpipe, fit, each.LightGBM)
    found = pd.DataFrame.from_dict(lines, "index", columns=["Seconds", "Against", "Its seconds"])
    caption = "A run includes its report and its tracking."
    yield table(caption, "", found.assign(Ratio=found["Seconds"] / found["Its seconds"]), 2)


def _at_scale(rows: int) -> Row:
    """`run`, and then `predict` over the same file, each in a process of its own."""
    with tempfile.TemporaryDirectory() as folder:
        synthetic.project(Path(folder), rows)
        run = command(["run", "--out", "out"], folder)
        predict = command(["predict", "out/model", "table.parquet", "--out", "scores.csv"], folder)
        plain = plain_lightgbm().fit(*synthetic.table(synthetic.CHUNK)[:2]).booster_
        own = synthetic.lightgbm_predict_seconds(plain, Path(folder, "table.parquet"))
    return {
        "The table, GB": rows * 50 * 4 / 1e9,
        **{f"`run`, {name}": value for name, value in run.items()},
        **{f"`predict` to CSV, {name}": value for name, value in predict.items()},
        "LightGBM's `predict`, with no reading or writing, seconds": own,
    }


def scale(options: Options) -> Tables:
    """From one million rows to ten. It needs about 6 GB of memory and 3 GB of disk."""
    sizes = (250_000, 500_000) if options.quick else (1_000_000, 10_000_000)
    found = collect("scale", [{"rows": rows} for rows in sizes], _at_scale, options).set_index("rows")
    yield table("Whole commands on 50 columns of Parquet:", "", found.rename("{:,} rows".format).T, 2)
