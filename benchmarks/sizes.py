"""Time and test error as generated tables grow. Run these on an otherwise idle machine."""

import resource
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks import peers, synthetic
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import counted, table, with_mean
from benchmarks.processes import USAGE
from benchmarks.speed import plain_lightgbm, timed
from corrpipe import CorruptedLabelClassifier
from corrpipe.learning.folds import make_folds

#: Close pairs are a tenth apart. Two straddle a size at which the fit changes its ways: members are
#: dropped above 50,000 rows, and a hold-out replaces the folds from 200,000.
SIZES = (
    1_000,
    1_100,
    2_000,
    5_000,
    10_000,
    19_000,
    21_000,
    48_000,
    53_000,
    100_000,
    190_000,
    210_000,
    1_000_000,
)
#: The default model was chosen on seeds below this one.
FIRST_SEED = 10
TEST_ROWS = 300_000


def _fit(who: str, rule: str, rows: int, seed: int, test_rows: int = TEST_ROWS) -> Row:
    features, labels, truth = synthetic.table(rows, 100 + seed, rule=rule)
    test, _, test_truth = synthetic.table(test_rows, 1, rule=rule)
    if who == "cleanlab":
        model, seconds = peers.cleanlab_fit(plain_lightgbm(), features, labels, seed)
    else:
        unfitted = CorruptedLabelClassifier(random_state=seed) if who == "corrpipe" else plain_lightgbm()
        model, seconds = timed(lambda: unfitted.fit(features, labels))
    row = {"seconds": seconds, "test error": 100 * np.mean(model.predict(test) != test_truth)}
    return row | (_suspects(model, labels, truth, seed) if who == "corrpipe" else {})


def _suspects(model: CorruptedLabelClassifier, labels: np.ndarray, truth: np.ndarray, seed: int) -> Row:
    """The precision of suspects among the rows that the model was trained on, and among those it was not."""
    held, wrong = make_folds(labels * 1.0, 1.0 - labels, None, seed).part >= 0, labels != truth
    return {
        f"suspects' precision, {name}": 100 * average_precision_score(wrong[rows], model.suspicion_[rows])
        for name, rows in (("held out", held), ("in sample", ~held))
        if rows.any()
    }


def _warm_up() -> None:
    """So that no fit pays for imports."""
    CorruptedLabelClassifier().fit(*synthetic.table(500)[:2])


def large(options: Options) -> Tables:
    """A million rows of 50 columns, under each rule for the truth."""
    _warm_up()
    rows, fitters = 250_000 if options.quick else 1_000_000, ("corrpipe", "cleanlab", "LightGBM")
    cases = [
        {"who": who, "rule": rule, "rows": rows, "seed": 0} for rule in synthetic.RULES for who in fitters
    ]
    fits = collect("large", cases, _fit, options)
    seconds, errors = (
        fits.pivot_table(name, "rule", "who", sort=False) for name in ("seconds", "test error")
    )
    seconds = with_mean(seconds)
    seconds["Times as fast as cleanlab"] = seconds.cleanlab / seconds.corrpipe
    yield table(f"Seconds to fit {rows:,} × 50:", "Rule", seconds)
    ours = fits[fits.who == "corrpipe"].set_index("rule")
    errors["Average precision of suspects, held out"] = ours["suspects' precision, held out"]
    errors["Trained on"] = ours["suspects' precision, in sample"]
    yield table("Their test error, and corrpipe's suspects:", "Rule", errors, [2, 2, 2, 1, 1])


def sizes(options: Options) -> Tables:
    seeds = options.count(5)
    cases = [
        {"who": "corrpipe", "rule": rule, "rows": rows, "seed": FIRST_SEED + seed, "test_rows": 50_000}
        for seed in range(seeds)
        for rule in synthetic.RULES
        for rows in SIZES[: 9 if options.quick else None]
    ]
    errors = collect("sizes", cases, _fit, options).groupby(["rows", "rule"], sort=False)["test error"]
    mean, variance = errors.mean().unstack(), errors.sem().unstack() ** 2
    yield table(f"Test error, as a mean of {counted(seeds, 'seed')}:", "Rows", mean, 2)
    rises = mean.diff()
    in_errors, is_close = (
        rises / np.sqrt(variance + variance.shift()),
        mean.index.to_series().pct_change() < 0.11,
    )
    steps = {
        "Largest rise": rises.max(),
        "Largest rise, in standard errors": in_errors.max(),
        "Largest fall over a tenth more rows": -rises[is_close].min(),
        "Largest such fall, in standard errors": -in_errors[is_close].min(),
    }
    yield table("From each size to the next:", "", pd.DataFrame(steps).T, 2)


def _sparse_fit(who: str) -> Row:
    _warm_up()
    unfitted, data = CorruptedLabelClassifier() if who == "corrpipe" else plain_lightgbm(), synthetic.terms()
    seconds = timed(lambda: unfitted.fit(*data))[1]
    return {"seconds": seconds, "peak GB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6}


def sparse(options: Options) -> Tables:
    def in_a_new_process(who: str) -> Row:
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            return pool.submit(_sparse_fit, who).result()

    fits = collect("sparse", [{"who": "corrpipe"}, {"who": "LightGBM"}], in_a_new_process, options)
    caption = "Fitting a sparse 5,000 × 570,000, with 30 entries a row:"
    yield table(caption, "", fits.set_index("who").rename(columns=USAGE), [1, 2])
