"""The time and the peak memory of `corrpipe.audit`, each case in a process of its own. Linux only."""

import multiprocessing
import re
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import corrpipe
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import table
from benchmarks.processes import USAGE

CHECKS = 1_000


def judged(rows: int, judges: int, systems: int) -> dict[str, Any]:
    """The arguments of an audit of systems that all answered the same questions, with random checks."""
    rng = np.random.default_rng(0)
    question, system = np.divmod(np.arange(rows), systems)
    truth = rng.normal(size=question[-1] + 1)[question] + rng.normal(0.02 * system, 1) > 0
    votes = {f"judge_{at}": truth ^ (rng.random(rows) < 0.08 + 0.04 * at) for at in range(judges)}
    names = np.array([f"system_{at}" for at in range(systems)])
    return {
        "labels": pd.DataFrame(votes),
        "verified": np.where(rng.permutation(rows) < CHECKS, truth, np.nan),
        "verified_at_random": True,
        "subgroups": pd.DataFrame({"system": names[system]}),
        "pair": question,
    }


def _measure(rows: int, judges: int, systems: int) -> Row:
    """The median of three audits, after a small one for the imports. The memory includes the table."""
    warnings.simplefilter("ignore")
    corrpipe.audit(**judged(2_000, judges, 2))
    arguments, times = judged(rows, judges, systems), []
    for _ in range(3):
        start = np.array([time.perf_counter(), time.process_time()])
        corrpipe.audit(**arguments)
        times.append(np.array([time.perf_counter(), time.process_time()]) - start)
    seconds, cpu = np.median(times, axis=0)
    peak = int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])
    return {"seconds": seconds, "CPU seconds": cpu, "peak GB": peak * 1024 / 1e9}


def _apart(**case: int) -> Row:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure, **case).result()


def audit_time(options: Options) -> Tables:
    sizes = [(5_000, 1, 2), (5_000, 5, 2), (5_000, 5, 20), (1_000_000, 1, 20), (1_000_000, 5, 20)]
    cases = [dict(zip(("rows", "judges", "systems"), size, strict=True)) for size in sizes]
    found = collect("audit_time", cases[: 2 if options.quick else None], _apart, options).set_index("rows")
    headings = {"judges": "Judges", "systems": "Systems", **USAGE}
    yield table(f"`corrpipe.audit`, with {CHECKS:,} checks:", "Rows", found.rename(columns=headings), 2)
