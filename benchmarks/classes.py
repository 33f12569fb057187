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
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import counted, means, table
from corrpipe import CorruptedLabelClassifier, Result, suspects
from corrpipe.learning.classes.model import class_margins
from corrpipe.learning.model import mean_of

ERRORS = {
    "matrix": "Matrix",
    "cleanlab's matrix": "cleanlab's",
    "priors": "Priors",
    "cleanlab's priors": "cleanlab's",
    "test error": "Test error",
    "cleanlab's test error": "cleanlab's",
    "uncorrected": "Uncorrected",
}
SUSPECTS = {
    "suspects": "corrpipe",
    "cleanlab's suspects": "cleanlab",
    "suspects from cleanlab's probabilities": "`suspects`, on cleanlab's probabilities",
}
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
    return _ours(data, seed) | (_cleanlab(data, seed) if noise != "none" else {})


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
    peer = make_pipeline(
        TfidfVectorizer() if has_text else StandardScaler(), LogisticRegression(max_iter=300)
    )
    folds, columns = StratifiedKFold(5, shuffle=True, random_state=seed), features.get("text", features)
    probabilities = cross_val_predict(peer, columns, labels, cv=folds, method="predict_proba")
    return found | _on_probabilities(probabilities, labels, truth)


def _intervals(runs: pd.DataFrame) -> pd.DataFrame:
    """For each kind of figure and verdict: the count, the coverage and the mean width."""
    sums = runs.filter(like=": ").dropna(axis=1, how="all").sum()
    sums = sums.set_axis(sums.index.str.split(": ", expand=True)).unstack(0)
    shares = 100 * sums[["held", "width"]].div(sums["figures"], axis=0)
    found = shares.set_axis(["Coverage, %", "Width"], axis=1).assign(Figures=sums["figures"].astype(int))
    return found.rename(lambda name: "{}, `{}`".format(*name.capitalize().split(", ")))


def _report(runs: pd.DataFrame) -> Tables:
    noisy = runs[runs.noise != "none"]
    caption = f"Errors with noisy labels, over {counted(runs.seed.nunique(), 'seed')}:"
    yield table(caption, "Table", means(noisy, "table", ERRORS, "Mean"))
    yield table("Average precision of suspects:", "Table", means(noisy, "table", SUSPECTS, "Mean"))
    harm = (
        100 * (runs["test error"] - runs["uncorrected"]).groupby([runs.noise, runs.table], sort=False).mean()
    )
    found = (
        harm.groupby("noise", sort=False)
        .agg(["mean", "max"])
        .set_axis(["Mean", "On the worst table"], axis=1)
    )
    yield table("The test error less the uncorrected one:", "Noise", found)
    caption = (
        f"The intervals of {len(runs)} runs, of which {runs.warned.sum():.0f} wrongly warned of a fault:"
    )
    yield table(caption, "Figure", _intervals(runs))


def classes(options: Options) -> Tables:
    """Five clean tables under three kinds of noise, and none."""
    seeds, names = range(options.count(3)), class_tables.CLEAN[-1:] if options.quick else class_tables.CLEAN
    noises = (*class_tables.NOISES, "none")
    cases = [
        {"table": name, "noise": noise, "seed": seed} for seed in seeds for name in names for noise in noises
    ]
    return _report(collect("classes", cases, _injected, options))


def classes_natural(options: Options) -> Tables:
    seeds, names = options.count(3), class_tables.NATURAL[: 1 if options.quick else None]
    cases = [{"table": name, "seed": seed} for seed in range(seeds) for name in names]
    runs = collect("classes-natural", cases, _natural, options)
    yield table(
        f"Average precision of suspects, over {counted(seeds, 'seed')}:",
        "Table",
        means(runs, "table", SUSPECTS),
    )
    found = pd.concat({name: _intervals(each) for name, each in runs.groupby("table", sort=False)})
    yield table("The intervals:", "Table and figure", found.set_axis(found.index.map(": ".join)))


def classes_generated(options: Options) -> Tables:
    """Gaussian classes that are many, rare, overlapping or short of rows."""
    names = list(class_tables.GENERATED)[-1:] if options.quick else class_tables.GENERATED
    cases = [{"table": name, "noise": noise, "seed": 0} for name in names for noise in ("random", "none")]
    return _report(collect("classes-generated", cases, _generated, options))
