"""The noise model `selected`, where an old score's alerts and a few random rows were investigated."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import tables
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import counted, table
from benchmarks.traps import two_kinds
from corrpipe import CorruptedLabelClassifier

FIRST_SEED, ROWS, ALERTS, EXPLORED = 1000, 6000, 0.12, 0.03
GENERATED, TABLES = "two kinds", ("spambase", "landsat")


def investigated(luck: np.random.Generator, old: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each row's outcome and chance, which are blank unless it is an alert or was explored."""
    order, alerts, explored = np.argsort(-old), round(ALERTS * len(old)), round(EXPLORED * len(old))
    chances = np.full(len(old), np.nan)
    chances[order[:alerts]] = 1
    chances[luck.choice(order[alerts:], explored, replace=False)] = explored / (len(old) - alerts)
    return np.where(np.isnan(chances), np.nan, truth), chances


def _table(name: str, luck: np.random.Generator) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The features, the truth and the old score, which is one telling column with some blur."""
    if name == GENERATED:
        frame = pd.concat([two_kinds(luck, 0.15).frame for _ in range(ROWS // 3000)], ignore_index=True)
        features, truth, best = frame.filter(like="x"), frame.truth.to_numpy(), frame.x0
    else:
        features, truth = tables.clean(name)
        ranks = features.select_dtypes("number").rank()
        fit = ranks.corrwith(pd.Series(truth))
        best = ranks[fit.abs().idxmax()] * np.sign(fit[fit.abs().idxmax()])
        best = best / best.std()
    return features, truth, best.to_numpy() + luck.normal(0, 0.5, len(truth))


def _loop(table: str, seed: int) -> Row:
    luck = np.random.default_rng(seed)
    features, truth, old = _table(table, luck)
    outcomes, chances = investigated(luck, old, truth)
    model = CorruptedLabelClassifier({"name": "selected", "chance": "chance"}, random_state=seed)
    result = model.fit(features.assign(chance=chances), outcomes, truth=truth).result_
    figures = {"prior": result.noise["prior"], "missed cases": result.missed}
    figures |= {name: result.metrics[name] for name in ("recall", "precision")}
    return {
        "True AUC, old score": roc_auc_score(truth, old),
        "True AUC, new model": result.metrics["auc"].true,
        "Verified": result.verdict == "verified",
        "Error of the prior": abs(figures["prior"].value - figures["prior"].true),
        **{f"Coverage, {name}": covers(figure) for name, figure in figures.items()},
        **{f"Width, {name}": figures[name].high - figures[name].low for name in ("prior", "recall")},
    }


def selected(options: Options) -> Tables:
    seeds = range(FIRST_SEED, FIRST_SEED + options.count(40))
    names = (GENERATED, *(() if options.quick else TABLES))
    runs = collect(
        "selected", [{"table": name, "seed": seed} for name in names for seed in seeds], _loop, options
    )
    found = 100 * runs.drop(columns="seed").groupby("table", sort=False).mean().T
    yield table(f"In points, or percent of {counted(len(seeds), 'seed')}:", "", found)
