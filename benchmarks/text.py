"""Text: accuracy with one vote a row, and accuracy and time beside cleanlab on TF-IDF."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context, set_start_method

import numpy as np
import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict, train_test_split
from sklearn.pipeline import make_union

from benchmarks import peers, tables
from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import counted, means, table
from benchmarks.processes import USAGE
from corrpipe import CorruptedLabelClassifier
from corrpipe.learning.folds import make_folds
from corrpipe.learning.sources import Encoded
from corrpipe.rows import Rows
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.text.columns import TextSpec

TABLES = ("sentiment", "politeness", "youtube", "product", "medical_cause", "spouse")


def one_vote(table: str, seed: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """The texts that have a vote, one of each one's votes at random, and the truth."""
    if table == "politeness":
        features, labels, truth = tables.natural(table)
        return features[["text"]], labels, truth
    features, votes, truth = tables.crowd(table)
    drawn = votes.sample(frac=1, random_state=seed).drop_duplicates("item").sort_values("item")
    return features.iloc[drawn["item"]][["text"]], drawn.label.to_numpy(int), truth[drawn["item"]]


def _auc(table: str, model: str | None, seed: int) -> Row:
    texts, labels, truth = one_vote(table, seed)
    classifier = CorruptedLabelClassifier(text={"columns": "text", "model": model}, random_state=seed)
    return {"auc": classifier.fit(texts, labels, truth=truth).result_.metrics["auc"].true}


def _tfidf():
    shared = {"min_df": 2, "sublinear_tf": True, "max_features": 60_000}
    return make_union(
        TfidfVectorizer(ngram_range=(1, 2), **shared),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), **shared),
    )


def _beside_cleanlab(table: str, noise: str, seed: int) -> Row:
    from cleanlab.classification import CleanLearning
    from cleanlab.rank import get_label_quality_scores

    texts, labels, truth = one_vote(table, seed)
    labels = labels if noise == "natural" else tables.flip(truth, 0.1, 0.2, seed)
    seen, test = train_test_split(np.arange(len(truth)), test_size=0.2, stratify=truth, random_state=seed)
    texts, unseen, labels, wrong = texts.iloc[seen], texts.iloc[test], labels[seen], (labels != truth)[seen]
    ours = CorruptedLabelClassifier(text="text", random_state=seed).fit(texts, labels)

    units = Encoded.of(Rows.of(texts, labels), Encoder.fit(texts, TextSpec(("text",)))).units
    folds, tfidf = PredefinedSplit(make_folds(1.0 * labels, 1.0 - labels, units, seed).part), _tfidf()
    terms = tfidf.fit_transform(texts.text)
    chances = cross_val_predict(LogisticRegression(), terms, labels, cv=folds, method="predict_proba")
    theirs = CleanLearning(LogisticRegression(), seed=seed, find_label_issues_kwargs={"n_jobs": 1})
    theirs.fit(terms, labels, pred_probs=chances)
    return {
        "Suspects": average_precision_score(wrong, ours.suspicion_),
        "cleanlab's": average_precision_score(wrong, -get_label_quality_scores(labels, chances)),
        "Test error": np.mean(ours.predict(unseen) != truth[test]),
        "cleanlab's error": np.mean(theirs.predict(tfidf.transform(unseen.text)) != truth[test]),
    }


def text(options: Options) -> Tables:
    seeds = range(options.count(2))
    cases = [
        {"table": name, "model": model, "seed": seed}
        for seed in seeds
        for name in TABLES[2 * options.quick : 3]
        for model in (None, "default")
    ]
    runs = collect("text-auc", cases, _auc, options)
    runs["model"] = np.where(runs.model.isna(), "N-grams", "With the default encoder")
    found = 100 * runs.pivot_table("auc", "table", "model", sort=False)
    yield table(f"True AUC, out of fold, over {counted(len(seeds), 'seed')}:", "Table", found)

    names, noises = (
        TABLES[4 * options.quick :],
        {"natural": "natural noise", "injected": "flips of 0.1 and 0.2"},
    )
    cases = [
        {"table": name, "noise": noise, "seed": seed} for seed in seeds for name in names for noise in noises
    ]
    runs = collect("text-cleanlab", cases, _beside_cleanlab, options)
    headings = {
        "Suspects": "Average precision of suspects",
        "cleanlab's": "cleanlab's",
        "Test error": "Test error",
        "cleanlab's error": "cleanlab's",
    }
    for noise, words in noises.items():
        yield table(f"With {words}:", "Table", means(runs[runs.noise == noise], "table", headings, "Mean"))


def _fit(who: str, rows: int) -> Row:
    """Each text joins the halves of two reviews of one class."""
    features, _, truth = tables.crowd("sentiment")
    luck, words = np.random.default_rng(0), [each.split() for each in features.text]
    classes, members = luck.integers(2, size=rows), [np.flatnonzero(truth == side) for side in (0, 1)]
    pairs = ([words[at] for at in luck.choice(members[side], 2)] for side in classes)
    texts = [" ".join(one[: len(one) // 2] + two[len(two) // 2 :]) for one, two in pairs]
    labels, start = tables.flip(classes, 0.1, 0.2, 0), time.perf_counter()
    if who == "corrpipe":
        CorruptedLabelClassifier(text="text").fit(pd.DataFrame({"text": texts}), labels)
        vectorising = None
    else:
        terms, vectorising = _tfidf().fit_transform(texts), time.perf_counter() - start
        set_start_method("fork", force=True)  # cleanlab's own pool needs it
        peers.cleanlab_fit(LogisticRegression(), terms, labels, 0)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return {"seconds": time.perf_counter() - start, "Of which TF-IDF": vectorising, "peak GB": peak}


def _apart(who: str, rows: int) -> Row:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_fit, who, rows).result()


def text_time(options: Options) -> Tables:
    rows = 10_000 if options.quick else 100_000
    found = collect(
        "text-time", [{"who": who, "rows": rows} for who in ("corrpipe", "cleanlab")], _apart, options
    )
    found = found.drop(columns="rows").set_index("who").rename(columns=USAGE)
    yield table(f"Fitting {rows:,} short texts:", "", found, [1, 1, 2])
