"""Two samples drawn apart: case-control priors, mutual contamination, and the species tables."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from benchmarks import peers, tables
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import counted, means, table
from corrpipe import CorruptedLabelClassifier

MIXTURES = ((0.1, 0.2), (0.3, 0.1))


def case_control_rows(cell: pd.Series, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Features, labels and truth, at the published sizes. No row is in both samples."""
    features, truth = tables.clean(cell.table)
    positive = truth == cell.positive_is_y_true
    generator = np.random.default_rng(seed)
    positives, negatives = (generator.permutation(np.flatnonzero(side)) for side in (positive, ~positive))
    rows = np.concatenate(
        [positives[: cell.labelled + cell.unlabelled_positive], negatives[: cell.unlabelled_negative]]
    )
    return features.iloc[rows], (np.arange(len(rows)) < cell.labelled).astype(int), positive[rows].astype(int)


def published_cells() -> pd.DataFrame:
    return pd.read_csv(tables.DATA / "published" / "dedpul-case-control.csv")


def _case_control(cell: int, seed: int) -> Row:
    published = published_cells().iloc[cell]
    features, labels, truth = case_control_rows(published, seed)
    result = (
        CorruptedLabelClassifier("pu_case_control", random_state=seed)
        .fit(features, labels, truth=truth)
        .result_
    )
    prior = result.noise["prior"]
    return {
        "table": published.table,
        "corrpipe": abs(prior.value - prior.true),
        "DEDPUL, published": published.dedpul_mean_abs_error,
        "Coverage": covers(prior),
        "Called estimated": result.verdict == "estimated",
    }


def case_control(options: Options) -> Tables:
    """The error of the prior on DEDPUL's 25 case-control problems."""
    cells, seeds = range(0, 25, 5 if options.quick else 1), options.count(3)
    cases = [{"cell": cell, "seed": seed} for seed in range(seeds) for cell in cells]
    headings = {
        "corrpipe": "Error of the prior",
        "DEDPUL, published": "DEDPUL's, as published",
        "Called estimated": "`estimated`, %",
        "Coverage": "Coverage, %",
    }
    found = means(collect("case-control", cases, _case_control, options), "table", headings, "All")
    yield table(f"Over five problems a table, and {counted(seeds, 'seed')}:", "Table", found, 2)


def _contaminated(table: str, alpha: float, beta: float, seed: int) -> Row:
    """All training positives are shared out between two equal samples, or as many as the negatives allow."""
    data = tables.split(table, 0, 0, seed)
    generator = np.random.default_rng(seed)
    positives, negatives = (generator.permutation(np.flatnonzero(data.truth == side)) for side in (1, 0))
    size = int(min(len(positives) / (1 - alpha + beta), len(negatives) / (1 + alpha - beta))) - 1
    wrong, hidden = round(alpha * size), round(beta * size)
    first = [*positives[: size - wrong], *negatives[:wrong]]
    rows = [*first, *positives[len(positives) - hidden :], *negatives[wrong : wrong + size - hidden]]
    model = CorruptedLabelClassifier("mc", measure="ber", random_state=seed)
    labels = np.repeat([1, 0], size)
    result = model.fit(data.features.iloc[rows], labels, truth=data.truth[rows]).result_
    features, test = tables.as_numbers(data.features.iloc[rows], data.test_features)

    def balanced_error(predictions: np.ndarray) -> float:
        return 1 - roc_auc_score(data.test_truth, predictions)

    rates = [result.noise["alpha"], result.noise["beta"]]
    return {
        "Error of α and β": np.mean([abs(rate.value - rate.true) for rate in rates]),
        "Their coverage, %": np.mean([covers(rate) for rate in rates]),
        "Error of the reported AUC": abs(result.metrics["auc"].value - result.metrics["auc"].true),
        "Test BER": balanced_error(model.predict(data.test_features)),
        "Test BER, uncorrected": balanced_error(peers.lightgbm(seed).fit(features, labels).predict(test)),
    }


def contamination(options: Options) -> Tables:
    """The grid's tables under `mc`."""
    cases = [
        {"table": name, "alpha": alpha, "beta": beta, "seed": seed}
        for seed in range(options.count(3))
        for name in tables.GRID[: 2 if options.quick else None]
        for alpha, beta in MIXTURES
    ]
    runs = collect("contamination", cases, _contaminated, options)
    found = 100 * runs.drop(columns=["table", "seed"]).groupby(["alpha", "beta"]).mean()
    found.index = [f"{alpha}, {beta}" for alpha, beta in found.index]
    yield table(f"Over the tables and {counted(runs.seed.nunique(), 'seed')}:", "α, β", found, 2)


def _species(table: str, seed: int) -> Row:
    frame = tables.read("natural", table)
    train, test = frame[frame.meta_split != "test"], frame[frame.meta_split == "test"]
    features, unseen, labels = tables.features_of(train), tables.features_of(test), train.y_noisy.astype(int)
    model = CorruptedLabelClassifier("pu_case_control", measure="auc", random_state=seed).fit(
        features, labels
    )
    numbers, unseen_numbers = tables.as_numbers(features, unseen)
    plain = peers.lightgbm(seed).fit(numbers, labels).predict_proba(unseen_numbers)[:, 1]
    return {
        "corrpipe": roc_auc_score(test.y_true, model.decision_function(unseen)),
        "uncorrected": roc_auc_score(test.y_true, plain),
        "Called uncertain": model.result_.verdict == "uncertain",
    }


def species(options: Options) -> Tables:
    """Presence records against background sites, tested on surveys."""
    names, seeds = ("species_swi28", "species_can02"), options.count(3)
    cases = [{"table": name, "seed": seed} for seed in range(seeds) for name in names]
    headings = {"corrpipe": "AUC", "uncorrected": "Uncorrected", "Called uncertain": "`uncertain`, %"}
    found = means(collect("species", cases, _species, options), "table", headings)
    yield table(f"On the surveys, over {counted(seeds, 'seed')}:", "Table", found)
