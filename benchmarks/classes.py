"""More than two classes, with one label a row: injected, natural and generated noise, beside cleanlab."""

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score, confusion_matrix
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import class_tables, peers, tables
from benchmarks.harness import Options, Row, collect, covers, show
from corrpipe import CorruptedLabelClassifier, Result, suspects
from corrpipe.learning.classes.model import class_margins
from corrpipe.learning.model import mean_of

ERRORS = ["matrix", "priors", "test error", "suspects"]
FAULTS = ("label_leak", "near_copies", "feature_dependent_noise")


def _distances(matrix: np.ndarray, priors: np.ndarray, labels: np.ndarray, truth: np.ndarray) -> Row:
    """Total variation distances from the table's own noise, as a mean over its rows, and its own priors."""
    return {
        "matrix": np.abs(matrix - confusion_matrix(truth, labels, normalize="true")).sum(axis=1).mean() / 2,
        "priors": np.abs(priors - np.bincount(truth) / len(truth)).sum() / 2,
    }


def _precision(suspicion: np.ndarray, labels: np.ndarray, truth: np.ndarray) -> float:
    return average_precision_score(labels != truth, suspicion) if (labels != truth).any() else np.nan


def _coverage(result: Result) -> Row:
    """Counts of the figures that are `estimated` or `uncertain`, and of those whose intervals hold."""
    figures = [("prior", each.prior) for each in result.classes] + [("error", result.metrics["err"])]
    figures += [("mislabelled", each.mislabelled) for each in result.classes]
    found: Row = {}
    for name, figure in figures:
        for count, more in (("figures", 1), ("held", covers(figure)), ("width", figure.high - figure.low)):
            key = f"{count}: {name}, {figure.source}"
            found[key] = found.get(key, 0) + more
    return found


def _on_probabilities(probabilities: np.ndarray, labels: np.ndarray, truth: np.ndarray) -> Row:
    from cleanlab.rank import get_label_quality_scores

    ours = suspects(labels, probabilities).sort_values("row")["suspicion"]
    return {
        "suspects from cleanlab's probabilities": _precision(ours, labels, truth),
        "cleanlab's suspects": _precision(-get_label_quality_scores(labels, probabilities), labels, truth),
    }


def _ours(data: tables.Split, seed: int) -> Row:
    """Uncorrected, a row gets the class whose model gives it the highest margin."""
    fitted = CorruptedLabelClassifier(random_state=seed).fit(data.features, data.labels, truth=data.truth)
    result, model = fitted.result_, fitted._trained
    matrix = np.array([[cell.value for cell in row] for row in result.noise_matrix])
    features = model.encoder.transform_noting(data.test_features)[0]
    margins = class_margins([mean_of(each) for each in model.scorers], features, model.threads)
    return {
        **_distances(
            matrix, np.array([each.prior.value for each in result.classes]), data.labels, data.truth
        ),
        "test error": np.mean(fitted.predict(data.test_features) != data.test_truth),
        "uncorrected": np.mean(margins.argmax(axis=1) != data.test_truth),
        "suspects": _precision(fitted.suspicion_, data.labels, data.truth),
        "warned": any(each.code in FAULTS for each in result.warnings),
        **_coverage(result),
    }


def _cleanlab(data: tables.Split, seed: int) -> Row:
    from cleanlab.classification import CleanLearning
    from cleanlab.count import estimate_py_and_noise_matrices_from_probabilities as estimate

    (train, test), labels = tables.as_numbers(data.features, data.test_features), data.labels
    folds = StratifiedKFold(5, shuffle=True, random_state=seed)
    probabilities = cross_val_predict(peers.lightgbm(seed), train, labels, cv=folds, method="predict_proba")
    model = CleanLearning(peers.lightgbm(seed), seed=seed, find_label_issues_kwargs={"n_jobs": 1})
    predictions = model.fit(train, labels, pred_probs=probabilities).predict(test)
    priors, by_label = estimate(labels, probabilities)[:2]
    found = _distances(by_label.T, priors, labels, data.truth)
    found["test error"] = np.mean(predictions != data.test_truth)
    found = {f"cleanlab's {name}": value for name, value in found.items()}
    return found | _on_probabilities(probabilities, labels, data.truth)


def _beside_cleanlab(data: tables.Split, noise: str, seed: int) -> Row:
    return _ours(data, seed) | (
        _cleanlab(data, seed) if noise != "none" and peers.installed("cleanlab") else {}
    )


def _injected(table: str, noise: str, seed: int) -> Row:
    return _beside_cleanlab(class_tables.split(table, noise, seed), noise, seed)


def _generated(table: str, noise: str, seed: int) -> Row:
    return _beside_cleanlab(class_tables.gaussians(noise, seed, **class_tables.GENERATED[table]), noise, seed)


def _natural(table: str, seed: int) -> Row:
    """cleanlab gets an untuned logistic model, on scaled columns or on TF-IDF."""
    features, labels, truth = class_tables.natural(table)
    has_text = "text" in features
    model = CorruptedLabelClassifier(random_state=seed, text=["text"] if has_text else None)
    model.fit(features, labels, truth=truth)
    found = {"suspects": _precision(model.suspicion_, labels, truth), **_coverage(model.result_)}
    if not peers.installed("cleanlab"):
        return found
    peer = make_pipeline(
        TfidfVectorizer() if has_text else StandardScaler(), LogisticRegression(max_iter=300)
    )
    folds, columns = StratifiedKFold(5, shuffle=True, random_state=seed), features.get("text", features)
    probabilities = cross_val_predict(peer, columns, labels, cv=folds, method="predict_proba")
    return found | _on_probabilities(probabilities, labels, truth)


def _show_coverage(runs: pd.DataFrame) -> None:
    sums = runs.filter(like=": ").sum()
    table = sums.set_axis(sums.index.str.split(": ", expand=True)).unstack(0)
    shown = table[["figures", "held"]].astype(int).assign(width=100 * table["width"] / table["figures"])
    show("Intervals that hold the truth, and their mean width in points", shown, 1)


def _show_errors(runs: pd.DataFrame) -> None:
    columns = [name for name in runs if name == "uncorrected" or any(each in name for each in ERRORS)]
    columns = [name for name in columns if ": " not in name]
    noisy, cells = (
        runs[runs.noise != "none"],
        100 * runs.groupby(["table", "noise"], sort=False)[columns].mean(),
    )
    by_table = 100 * noisy.groupby("table", sort=False)[columns].mean()
    by_table.loc["mean"] = by_table.mean()
    show("Each cell, in points", cells, 1)
    show("With noise, in points", by_table, 1)
    worst = (cells["test error"] - cells["uncorrected"]).max()
    show(
        "Harm",
        {"The most that a cell is above uncorrected": worst, "Runs that warn of a fault": runs.warned.sum()},
    )
    _show_coverage(runs)


def classes(options: Options) -> None:
    """Five clean tables under three kinds of noise, and none; and three tables with natural noise."""
    seeds, names = range(options.count(3)), class_tables.CLEAN[-1:] if options.quick else class_tables.CLEAN
    noises = (*class_tables.NOISES, "none")
    cases = [
        {"table": name, "noise": noise, "seed": seed} for seed in seeds for name in names for noise in noises
    ]
    _show_errors(collect("classes", cases, _injected, options))
    names = class_tables.NATURAL[:1] if options.quick else class_tables.NATURAL
    cases = [{"table": name, "seed": seed} for seed in seeds for name in names]
    runs = collect("classes-natural", cases, _natural, options)
    show(
        "Average precision", 100 * runs.set_index("table").filter(like="suspects").groupby("table").mean(), 1
    )
    _show_coverage(runs)


def classes_generated(options: Options) -> None:
    """Gaussian classes that are many, rare, overlapping or short of rows."""
    names = list(class_tables.GENERATED)[-1:] if options.quick else class_tables.GENERATED
    cases = [
        {"table": name, "noise": noise, "seed": seed}
        for seed in range(options.count(1))
        for name in names
        for noise in ("random", "none")
    ]
    _show_errors(collect("classes-generated", cases, _generated, options))
