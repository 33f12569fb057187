"""Accuracy, coverage and verdicts under injected noise, beside the peers."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from sklearn.metrics import average_precision_score

from benchmarks import peers, tables
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import SYMBOLS, counted, means, rates_of, table
from corrpipe import CorruptedLabelClassifier

RATES = ("rho_pos", "rho_neg")
METRICS = ("auc", "f1", "err")


def ours(table: str, rho_pos: float, rho_neg: float, seed: int, noise: str = "ccn") -> Row:
    data = tables.split(table, rho_pos, rho_neg, seed)
    model = CorruptedLabelClassifier(noise, random_state=seed).fit(
        data.features, data.labels, truth=data.truth
    )
    result, wrong = model.result_, data.labels != data.truth
    row = {
        "verdict": result.verdict,
        "error": np.mean(model.predict(data.test_features) != data.test_truth),
        "precision": average_precision_score(wrong, model.suspicion_) if wrong.any() else None,
        "true_prior": data.truth.mean(),
    }
    for name, rate in zip(RATES, (rho_pos, rho_neg), strict=True):
        figure = result.noise[name]
        row |= {
            f"{name}_found": figure.value,
            f"{name}_drawn": figure.true,
            f"{name}_width": figure.high - figure.low,
        }
        row[f"{name}_covered"] = figure.low <= rate <= figure.high
    for name in METRICS:
        figure = result.metrics[name]
        row |= {f"{name}_off": abs(figure.value - figure.true), f"{name}_covered": covers(figure)}
        row[f"{name}_observed_off"] = abs(figure.observed - figure.true)
    return {**row, "prior_found": result.noise["prior"].value}


def theirs(table: str, rho_pos: float, rho_neg: float, seed: int) -> Row:
    data = tables.split(table, rho_pos, rho_neg, seed)
    features, test = tables.as_numbers(data.features, data.test_features)

    def error(model) -> float:
        return float(np.mean(model.predict(test) != data.test_truth))

    row = {
        "uncorrected_error": error(peers.lightgbm(seed).fit(features, data.labels)),
        "cleanlab_error": error(peers.cleanlab_fit(peers.lightgbm(seed), features, data.labels, seed)[0]),
        **peers.cleanlab_noise(features, data.labels, data.truth, seed),
    }
    if rho_pos and not rho_neg:
        row["cleanlab_pu_error"] = error(
            peers.cleanlab_fit(peers.lightgbm(seed), features, data.labels, seed, True)[0]
        )
        row |= peers.pu_libraries(features, data.labels, test, data.test_truth, seed)
    return row


def cases_of(names: Sequence[str], rates: Sequence[tuple[float, float]], options: Options) -> list[Row]:
    return [
        {"table": name, "rho_pos": rho_pos, "rho_neg": rho_neg, "seed": seed}
        for seed in range(options.count(3))
        for name in names[: 2 if options.quick else None]
        for rho_pos, rho_neg in rates
    ]


def gather(name: str, cases: list[Row], options: Options) -> tuple[pd.DataFrame, pd.DataFrame]:
    """All runs under `ccn`, and the runs with hidden positives only under `pu_censoring`."""
    pu_cases = [
        {**case, "noise": "pu_censoring"} for case in cases if case["rho_pos"] and not case["rho_neg"]
    ]
    runs, pu = collect(name, cases, ours, options), collect(f"{name}-pu", pu_cases, ours, options)
    others = collect(f"{name}-peers", cases, theirs, options)
    return runs.merge(others), pu.merge(others)


def report(runs: pd.DataFrame, pu: pd.DataFrame) -> Tables:
    def mean(frame: pd.DataFrame, column: str, against: str | None = None) -> float:
        return 100 * float((frame[column] - (frame[against] if against else 0)).abs().mean())

    def rate_error(pattern: str, against: str = "{}") -> float:
        return float(np.mean([mean(runs, pattern.format(rate), against.format(rate)) for rate in RATES]))

    noisy, clean = runs[runs.rho_pos > 0], runs[runs.rho_pos == 0]
    errors = {"corrpipe": "error", "cleanlab": "cleanlab_error", "Uncorrected": "uncorrected_error"}
    pu_errors = errors | {
        "cleanlab": "cleanlab_pu_error",
        "pulearn": "pulearn_error",
        "pu-toolbox": "toolbox_error",
    }
    priors = {"corrpipe": "prior_found", "pulearn": "pulearn_prior", "pu-toolbox": "toolbox_prior"}
    rates = {"corrpipe": "{}_found", "cleanlab": "cleanlab_{}"}
    rows = {
        "Error of ρ₊ and ρ₋": {who: rate_error(each) for who, each in rates.items()},
        "The same, against the flips drawn": {
            who: rate_error(each, "{}_drawn") for who, each in rates.items()
        },
        "Test error, noisy labels": {who: mean(noisy, column) for who, column in errors.items()},
        "Test error, clean labels": {who: mean(clean, column) for who, column in errors.items()},
        "Test error, PU": {who: mean(pu, column) for who, column in pu_errors.items()},
        "Error of the prior, PU": {who: mean(pu, column, "true_prior") for who, column in priors.items()},
        "Average precision of suspects": {
            "corrpipe": mean(noisy, "precision"),
            "cleanlab": mean(noisy, "cleanlab_precision"),
        },
    }
    for name in METRICS:
        offs = {"corrpipe": mean(noisy, f"{name}_off"), "Uncorrected": mean(noisy, f"{name}_observed_off")}
        rows[f"Error of the reported {name.upper()}"] = offs
    yield table(
        f"Means over the tables and {counted(runs.seed.nunique(), 'seed')}:", "", pd.DataFrame(rows).T, 2
    )

    by_table = means(noisy, "table", {column: who for who, column in errors.items()})
    yield table("Test error with noisy labels:", "Table", by_table, 2)

    headings = {"estimated": "`estimated`, %", "rho_pos_width": "Width for ρ₊"}
    headings |= {f"{name}_covered": f"{SYMBOLS[name]}, %" for name in (*RATES, *METRICS)}
    trust = means(runs.assign(estimated=runs.verdict == "estimated"), rates_of(runs), headings, "All")
    yield table(
        f"The verdicts of the {len(runs)} runs, and their intervals' width and coverage:", "ρ₊, ρ₋", trust
    )


def grid(options: Options) -> Tables:
    """Seven public tables at five noise settings."""
    return report(*gather("grid", cases_of(tables.GRID, tables.GRID_RATES, options), options))


def small(options: Options) -> Tables:
    """Small, rare-class and all-categorical tables, at other noise rates."""
    return report(*gather("small", cases_of(list(tables.SMALL), tables.SMALL_RATES, options), options))
