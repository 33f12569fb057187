"""How often a run is confident and wrong on tables that invite it, and confident on sound ones."""

import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import f1_score

from benchmarks import tables, traps
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import counted, means, table, with_mean
from corrpipe import CorruptedLabelClassifier
from corrpipe.data.preparing import prepare
from corrpipe.learning.sequence import finish, train
from corrpipe.result import Result
from corrpipe.spec.plan import make_plan
from corrpipe.spec.settings import Settings

BACKENDS = ("auto", "logistic", "lightgbm")
#: The screens were tuned on seeds below this one.
FIRST_SEED = 1000
#: For each sheet: the prior, the rows drawn, and what is written in it, from the true labels.
SHEETS = {
    "Only the positives answered": (0.3, 300, lambda truth: np.where(truth == 1, 1, np.nan)),
    "Every answer inverted": (0.3, 300, lambda truth: 1 - truth),
    "30 checks, 2% positives": (0.02, 30, lambda truth: truth),
    "Control: 300 checks": (0.3, 300, lambda truth: truth),
}


def result_of(trap: traps.Trap, backend: str, seed: int) -> Result:
    """What `corrpipe run` finds, without its files."""
    with tempfile.TemporaryDirectory() as folder:
        trap.frame.to_parquet(Path(folder, "table.parquet"))
        data = {"path": "table.parquet", "label": "label", "truth": "truth", **trap.data}
        values = {"data": data, "noise": trap.noise, "backend": trap.backend or backend, "seed": seed}
        plan = make_plan(Settings(values, Path(folder)))
        prepared = prepare(plan)
    return finish(train(prepared.train, plan.recipe, test=prepared.test), plan.recipe).result


def outcome_of(result: Result) -> Row:
    """The test rows are judged if there are any. A rate that was given has no interval to miss."""
    rates = {} if result.test else {k: v for k, v in result.noise.items() if v and v.source != "given"}
    judged = result.test or result
    confident = judged.verdict != "uncertain"
    figures = {name: each for name, each in {**rates, **judged.metrics}.items() if each.true is not None}
    return {
        "confident": confident,
        **{name: confident and not covers(each) for name, each in figures.items()},
    }


def _table(case: str, seed: int) -> Row:
    trap = (traps.FAULTS | traps.CONTROLS)[case](np.random.default_rng(seed))
    return outcome_of(result_of(trap, BACKENDS[seed % len(BACKENDS)], seed))


def _sheet(case: str, seed: int) -> Row:
    prior, rows, answers = SHEETS[case]
    frame = traps.gaussians(np.random.default_rng(seed), 3000, prior, 2.5, (0.3, prior / 3))
    X, model = frame.iloc[:, :5], CorruptedLabelClassifier(backend="logistic", random_state=seed)
    sheet = model.fit(X, frame.label).review(rows)
    sheet["verified"] = answers(frame.truth.to_numpy()[sheet.row])
    result = model.fit(X, frame.label, verified=sheet, truth=frame.truth).result_
    return outcome_of(result if result.verdict == "verified" else replace(result, verdict="uncertain"))


def outcomes(title: str, runs: pd.DataFrame) -> str:
    """A table of how often each case is confident, and how often it then misses."""
    missed = runs.drop(columns=["case", "seed", "confident"]).astype(float)
    headings = {"confident": "Confident, %", "missed": "And missed any figure, %"}
    shares = means(runs.assign(missed=missed.max(axis=1)), "case", headings)
    shares["And missed the worst one, %"] = 100 * missed.groupby(runs.case).mean().max(axis=1)
    return table(f"{title}, over {counted(runs.seed.nunique(), 'seed')}:", "Case", shares)


def faults(options: Options) -> Tables:
    """The backends take turns, unless a case names its own."""
    seeds = range(FIRST_SEED, FIRST_SEED + options.count(42, 2))
    for title, cases, measure in (
        ("Faults", traps.FAULTS, _table),
        ("Controls", traps.CONTROLS, _table),
        ("Sheets", SHEETS, _sheet),
    ):
        runs = [{"case": case, "seed": seed} for seed in seeds for case in cases]
        yield outcomes(title, collect(f"faults-{title.lower()}", runs, measure, options))


def _rare_pu(table: str, seed: int) -> Row:
    """Up to 300 positives and 4,000 unlabelled rows. The other rows test, weighted to the same prior."""
    luck, prior = np.random.default_rng(seed), 0.115 if table == "bank" else 0.05
    if table.startswith("Gaussians"):
        frame = traps.gaussians(luck, 30_000, 0.3, float(table.split()[1]))
        features, truth = frame.iloc[:, :5], frame.truth.to_numpy()
    else:
        features, truth = tables.clean(table)
    positives, negatives = (luck.permutation(np.flatnonzero(truth == side)) for side in (1, 0))
    labelled, others = min(300, len(positives) * 3 // 10), min(3800, len(negatives) * 6 // 10)
    used = labelled + round(others * prior / (1 - prior))
    rows, test = np.r_[positives[:used], negatives[:others]], np.r_[positives[used:], negatives[others:]]
    weights = np.where(truth[test], prior / (len(positives) - used), (1 - prior) / (len(negatives) - others))
    found = {}
    for name, given in (("prior found", {}), ("prior given", {"prior": prior})):
        model = CorruptedLabelClassifier({"name": "pu_case_control", **given}, random_state=seed)
        called = model.fit(features.iloc[rows], np.arange(len(rows)) < labelled).predict(features.iloc[test])
        found[f"F1, {name}"] = f1_score(truth[test], called.astype(int), sample_weight=weights)
        found[f"Error, {name}"] = weights @ (called != truth[test])
    return found


def rare_pu(options: Options) -> Tables:
    """The threshold for a rare class under `pu_case_control`, against that with the prior given."""
    names = ("Gaussians 2.5 apart", "Gaussians 3 apart", "landsat", "pageblock", "spambase", "bank")
    seeds = options.count(5)
    cases = [{"table": name, "seed": FIRST_SEED + at} for at in range(seeds) for name in names]
    runs = collect("rare-pu", cases, _rare_pu, options).drop(columns="seed")
    found = 100 * runs.groupby("table", sort=False).mean().sort_index(axis=1)
    yield table(f"On test rows, over {counted(seeds, 'seed')}:", "Table", with_mean(found))
