"""Where labels alone cannot tell: the verdict must say so, and the classifier must do no harm."""

import numpy as np

from benchmarks import peers, tables
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import counted, means, rates_of, table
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


def overlap(options: Options) -> Tables:
    """Overlapping classes and pure-noise features."""
    seeds = options.count(20, 2)
    cases = [{"table": name, "seed": seed} for seed in range(seeds) for name in ("bank", *SYNTHETIC)]
    headings = {
        "Called uncertain": "`uncertain`, %",
        "Intervals include no noise": "The intervals reach 0, %",
    }
    found = means(collect("overlap", cases, _clean_labels, options), "table", headings)
    yield table(f"With clean labels, over {counted(seeds, 'seed')}:", "Table", found)

    seeds = options.count(10)
    cases = [
        {"rho_pos": rho_pos, "rho_neg": rho_neg, "seed": seed}
        for seed in range(seeds)
        for rho_pos, rho_neg in tables.GRID_RATES
    ]
    runs = collect("bank", cases, _bank, options)
    found = means(runs, rates_of(runs), {"corrpipe": "corrpipe", "uncorrected": "Uncorrected"})
    yield table(f"Test error on `bank`, over {counted(seeds, 'seed')}:", "ρ₊, ρ₋", found, 2)
