"""Where labels alone cannot tell: the verdict must say so, and the classifier must do no harm."""

import numpy as np

from benchmarks import peers, tables
from benchmarks.harness import Options, Row, collect, show
from corrpipe import CorruptedLabelClassifier

#: Rows, the distance between the class means in standard deviations, and the share of positives.
SYNTHETIC = {
    "Gaussians 1 apart": (3000, 1.0, 0.5),
    "Gaussians 2 apart": (3000, 2.0, 0.3),
    "Gaussians 1.5 apart, few rows": (600, 1.5, 0.5),
    "pure noise": (2000, 0.0, 0.3),
}


def gaussians(name: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    rows, distance, prior = SYNTHETIC[name]
    generator = np.random.default_rng(seed)
    truth = (generator.random(rows) < prior).astype(int)
    return generator.normal(size=(rows, 5)) + np.outer(truth, [distance / np.sqrt(2)] * 2 + [0] * 3), truth


def _clean_labels(table: str, seed: int) -> Row:
    features, truth = tables.clean(table) if table == "bank" else gaussians(table, seed)
    result = CorruptedLabelClassifier(random_state=seed).fit(features, truth).result_
    no_noise = result.noise["rho_pos"].low == result.noise["rho_neg"].low == 0
    return {"Called uncertain": result.verdict == "uncertain", "Intervals include no noise": no_noise}


def _bank(rho_pos: float, rho_neg: float, seed: int) -> Row:
    data = tables.split("bank", rho_pos, rho_neg, seed)
    features, test = tables.as_numbers(data.features, data.test_features)
    ours = (
        CorruptedLabelClassifier(random_state=seed)
        .fit(data.features, data.labels)
        .predict(data.test_features)
    )
    plain = peers.lightgbm(seed).fit(features, data.labels).predict(test)
    return {"corrpipe": np.mean(ours != data.test_truth), "uncorrected": np.mean(plain != data.test_truth)}


def overlap(options: Options) -> None:
    """Overlapping classes and pure-noise features."""
    cases = [
        {"table": table, "seed": seed}
        for seed in range(options.count(20, 2))
        for table in ("bank", *SYNTHETIC)
    ]
    runs = collect("overlap", cases, _clean_labels, options).drop(columns="seed")
    show("Clean labels, in percent of runs", 100 * runs.groupby("table", sort=False).mean(), 0)
    cases = [
        {"rho_pos": rho_pos, "rho_neg": rho_neg, "seed": seed}
        for seed in range(options.count(10))
        for rho_pos, rho_neg in tables.GRID_RATES
    ]
    runs = collect("bank", cases, _bank, options).drop(columns="seed")
    show("Test error on bank at (ρ₊, ρ₋), in points", 100 * runs.groupby(["rho_pos", "rho_neg"]).mean())
