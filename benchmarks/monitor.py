"""`monitor` on new batches: with moved shares, picked by a column, and with young labels.

Each seed trains its own model, and draws all its batches from the rows that the model did not see.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

import corrpipe
from benchmarks import peers, tables
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import counted, means, table
from corrpipe import CorruptedLabelClassifier, Result

SHARES, ROWS, SEEDS = (0.02, 0.1, 0.5, 0.8), 1000, 42
#: Picking by a column keeps between these shares of the held-out rows.
PICKED = (0.15, 0.7)
FIGURES = ("share", "precision", "recall")
INTERVALS = {
    "sure": "Not `uncertain`, %",
    "share width": "Width for the share",
    "share covered": "Coverage of the share, %",
    "precision covered": "Of precision, %",
    "recall covered": "Of recall, %",
}
#: Reports come after 30 days on average, and a fifth never do. Training spans a year, and a batch a month.
DELAY, EVER, YEAR, MONTH = 30, 0.8, 365, 30


def with_share(truth: np.ndarray, share: float, luck: np.random.Generator) -> np.ndarray:
    """The positions of a batch with this share of positives. A class with too few rows repeats them."""
    pools = [np.flatnonzero(truth == side) for side in (0, 1)]
    sizes = ROWS - round(share * ROWS), round(share * ROWS)
    return np.concatenate([luck.choice(pool, n, n > len(pool)) for pool, n in zip(pools, sizes, strict=True)])


def by_column(features: pd.DataFrame, luck: np.random.Generator) -> np.ndarray:
    """The positions of the rows on one side of a quartile of a random column, or with one of its values."""
    while True:
        column = features.iloc[:, luck.integers(features.shape[1])]
        if column.dtype.kind in "iuf":
            kept = (column > column.quantile(luck.choice([0.25, 0.5, 0.75]))) == luck.integers(2)
        else:
            kept = column == luck.choice(column)
        if PICKED[0] <= kept.mean() <= PICKED[1]:
            return np.flatnonzero(kept)


def batches(features: pd.DataFrame, truth: np.ndarray, seed: int) -> Iterator[tuple[str, np.ndarray]]:
    luck = np.random.default_rng([seed, len(truth)])
    yield from ((f"{share:.0%} positive", with_share(truth, share, luck)) for share in SHARES)
    yield from (("Picked by a column", by_column(features, luck)) for _ in SHARES)


def judged(result: Result, truth: np.ndarray, flagged: np.ndarray) -> Row:
    """Each figure's error, width and coverage, against the batch's own rows. An undefined one is left out."""
    figures = result.noise["prior"], result.metrics["precision"], result.metrics["recall"]
    row = {"sure": result.verdict != "uncertain"}
    row["alarm"] = any(each.code == "labels_contradict_model" for each in result.warnings)
    for name, figure, rows in zip(
        FIGURES, figures, (truth, truth[flagged], flagged[truth == 1]), strict=True
    ):
        if len(rows):
            row[f"{name} error"], row[f"{name} width"] = (
                abs(figure.value - rows.mean()),
                figure.high - figure.low,
            )
            row[f"{name} covered"] = figure.low - 1e-6 <= rows.mean() <= figure.high + 1e-6
    return row


def unlabelled(table: str, seed: int) -> Row:
    data = tables.split(table, 0.1, 0.2, seed)
    model = CorruptedLabelClassifier(random_state=seed).fit(data.features, data.labels)
    flagged, mean, found = model.predict(data.test_features) == 1, model.predict_proba(data.test_features), []
    for kind, rows in batches(data.test_features, data.test_truth, seed):
        truth = data.test_truth[rows]
        row = judged(corrpipe.monitor(model, data.test_features.iloc[rows]), truth, flagged[rows])
        found.append({"kind": kind, "mean probability": abs(mean[rows, 1].mean() - truth.mean()), **row})
    return {"batches": found}


def quapy(table: str, seed: int) -> Row:
    from quapy.method.aggregative import ACC, EMQ

    data = tables.split(table, 0.1, 0.2, seed)
    features, test = tables.as_numbers(data.features, data.test_features)
    methods = {each.__name__: each(peers.lightgbm(seed)).fit(features, data.labels) for each in (EMQ, ACC)}
    found = [
        {
            name: abs(each.predict(test[rows])[1] - data.test_truth[rows].mean())
            for name, each in methods.items()
        }
        for _, rows in batches(data.test_features, data.test_truth, seed)
    ]
    return {"batches": found}


def reported(features: pd.DataFrame, truth: np.ndarray, days: int, luck: np.random.Generator) -> tables.Table:
    """The rows with start and report days, and the labels that are in on the last of the `days`."""
    start = luck.integers(days + 1, size=len(truth))
    report = start + luck.exponential(DELAY, len(truth)).round()
    labels = truth * (report <= days) * (luck.random(len(truth)) < EVER)
    return features.assign(start=start, report=np.where(labels, report, np.nan)), labels


def young(table: str, seed: int) -> Row:
    """Half of the seeds train with report dates. A new kind of positive is a twentieth of the negatives."""
    data, luck = tables.split(table, 0, 0, seed), np.random.default_rng(seed)
    noise = {"name": "pu_delayed", "start": "start"} | ({"reported": "report"} if seed % 2 else {})
    features, labels = reported(data.features, data.truth, YEAR, luck)
    model = CorruptedLabelClassifier(noise, random_state=seed)
    model.fit(features if seed % 2 else features.drop(columns="report"), labels)
    rows, found = with_share(data.test_truth, 0.1, luck), []
    features, truth = data.test_features.iloc[rows], data.test_truth[rows]
    flagged = model.predict(features) == 1
    for kind, true, days in (
        ("A day old", truth, 0),
        ("Up to a month old", truth, MONTH),
        ("Up to a month old, with a new kind", truth | (luck.random(ROWS) < 0.05), MONTH),
    ):
        result = corrpipe.monitor(model, *reported(features, true, days, luck))
        found.append({"kind": kind, **judged(result, true, flagged)})
    return {"batches": found}


def gathered(name: str, measure, options: Options) -> pd.DataFrame:
    """A line for each batch. Each seed is used for one table."""
    names = tables.GRID[1:2] if options.quick else tables.GRID
    cases = [{"table": names[seed % len(names)], "seed": seed} for seed in range(options.count(SEEDS))]
    runs = collect(name, cases, measure, options).explode("batches", ignore_index=True)
    return runs[["table"]].join(pd.DataFrame(runs["batches"].tolist()))


def monitor(options: Options) -> Tables:
    """Batches with no labels, after training on flips of (0.1, 0.2)."""
    runs = gathered("monitor", unlabelled, options).join(
        gathered("monitor-quapy", quapy, options)[["EMQ", "ACC"]]
    )
    errors = {
        "share error": "corrpipe",
        "mean probability": "Its mean probability",
        "EMQ": "EMQ",
        "ACC": "ACC",
    }
    caption = f"The error of the share of positives, over {counted(options.count(SEEDS), 'seed')}:"
    yield table(caption, "Batch", means(runs, "kind", errors))
    yield table("corrpipe's intervals:", "Batch", means(runs, "kind", INTERVALS))
    moved = runs[runs["kind"].str.endswith("positive")]
    yield table("The error at the four shares, by table:", "Table", means(moved, "table", errors, "All"))


def monitor_young(options: Options) -> Tables:
    """Batches that are a tenth positive, with the labels that are in so far, under `pu_delayed`."""
    headings = {"share error": "Error of the share", **INTERVALS, "alarm": "Said to contradict the model, %"}
    found = means(gathered("monitor-young", young, options), "kind", headings)
    yield table(f"Over {counted(options.count(SEEDS), 'seed')}:", "Labels", found)
