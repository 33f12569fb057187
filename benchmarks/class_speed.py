"""Time and peak memory with ten classes, beside cleanlab. Run it on an otherwise idle Linux machine."""

import os
import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context, set_start_method
from pathlib import Path

import numpy as np
from scipy.special import softmax

from benchmarks import class_tables, peers
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import table
from benchmarks.processes import USAGE
from corrpipe import CorruptedLabelClassifier, suspects

COUNT = 10


def _fit(tool: str, rows: int) -> Callable[[], object]:
    data = class_tables.gaussians("even", 0, rows, COUNT, radius=3.5, columns=50)
    features = data.features.to_numpy(np.float32)
    if tool == "corrpipe":
        return partial(CorruptedLabelClassifier().fit, features, data.labels)
    from cleanlab.classification import CleanLearning

    return partial(CleanLearning(peers.lightgbm(), seed=0).fit, features, data.labels)


def _suspects(tool: str, rows: int) -> Callable[[], object]:
    data = class_tables.gaussians("even", 0, rows, COUNT, radius=3.5, columns=COUNT)
    labels, probabilities = data.labels, softmax(data.features.to_numpy(), axis=1)
    if tool == "corrpipe":
        return partial(suspects, labels, probabilities)
    from cleanlab.filter import find_label_issues

    return partial(find_label_issues, labels, probabilities, return_indices_ranked_by="self_confidence")


def _measure(task: str, tool: str, rows: int) -> Row:
    """The imports and the making of the data are not timed, but they count in the peak."""
    set_start_method("fork", force=True)  # which cleanlab's own workers need
    action = {"fit": _fit, "suspects": _suspects}[task](tool, rows)
    start, used = time.perf_counter(), sum(os.times()[:4])
    action()
    seconds, used = time.perf_counter() - start, sum(os.times()[:4]) - used
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    return {"seconds": seconds, "CPU seconds": used, "peak GB": peak * 1024 / 1e9}


def _in_a_process(**case: object) -> Row:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure, **case).result()


def classes_time(options: Options) -> Tables:
    """A fit of 100,000 rows of 50 columns, and the suspects among a million rows. `--quick` takes a tenth."""
    sizes = {"fit": 100_000, "suspects": 1_000_000}
    cases = [
        {"task": task, "tool": tool, "rows": rows // 10 if options.quick else rows}
        for task, rows in sizes.items()
        for tool in ("corrpipe", "cleanlab")
    ]
    runs = collect("classes-time", cases, _in_a_process, options)
    runs.index = [f"{each.task.capitalize()}, {each.rows:,} rows: {each.tool}" for each in runs.itertuples()]
    found = runs[["seconds", "CPU seconds", "peak GB"]].rename(columns=USAGE)
    yield table("Ten classes. The fit has 50 columns.", "", found, [1, 1, 2])
