"""Votes among more than two classes: real ones beside other methods, and simulated crowds."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pandas as pd
from scipy.special import expit

from benchmarks.crowds import DESIGNS
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import counted, means, table, with_mean
from benchmarks.tables import features_of, read
from corrpipe import CorruptedLabelClassifier
from corrpipe.classes.assessing import assess
from corrpipe.classes.from_votes import estimate_from_votes
from corrpipe.classes.votes import estimate
from corrpipe.learning.classes import sequence

TABLES = ("music10", "trec6", "cebab_stars5", "dog4", "llmjudge4")
#: The factors of `IN_DOUBT` that are tried, and the share of a table's figures that the ranges must hold.
FACTORS, HELD = (2, 3, 5, 8, 12), 0.95
#: The model was shaped on simulations with lower seeds.
FIRST_SEED = 1000


def voted(table: str) -> tuple[pd.DataFrame | None, pd.DataFrame, np.ndarray]:
    """The features, the votes as a table, and the truth, of the rows that have a vote. Classes are codes."""
    frame = read("classes", table)
    votes = frame.filter(like="rater_")
    features = features_of(frame).drop(columns=["item", *votes], errors="ignore")
    if "item" in frame:
        lines = read("classes", f"{table}.votes")
        votes = lines.pivot(index="item", columns="rater", values="label").reindex(frame["item"])
    names, truth = np.unique(frame["y_true"], return_inverse=True)
    kept = votes.notna().any(axis=1).to_numpy()
    codes = votes[kept].map({name: code for code, name in enumerate(names)}.get).astype(float)
    return features[kept] if features.shape[1] else None, codes.reset_index(drop=True), truth[kept]


def _figures(result) -> list:
    """The figures of all rows, of each class, and of the noise matrix."""
    own = [getattr(each, name) for each in result.classes for name in ("prior", "mislabelled", "recall")]
    cells = [cell for row in result.noise_matrix for cell in row]
    found = (*result.noise.values(), *result.metrics.values(), *own, *cells)
    return [each for each in found if each and each.true is not None]


def _held(figures: list) -> float:
    return float(np.mean([covers(each) for each in figures])) if figures else np.nan


def _majority(votes: pd.DataFrame, truth: np.ndarray) -> float:
    """The error of the plurality of all columns, where a tie counts by its chance of being right."""
    tally = np.stack([(votes == code).sum(axis=1) for code in range(truth.max() + 1)], axis=1)
    leaders = tally == tally.max(axis=1, keepdims=True)
    return float(1 - np.mean(leaders[np.arange(len(truth)), truth] / leaders.sum(axis=1)))


def _theirs(votes: pd.DataFrame, truth: np.ndarray, margins: np.ndarray) -> Row:
    """CROWDLAB is given the out-of-fold probabilities of corrpipe's own backend."""
    from cleanlab.multiannotator import get_label_quality_multiannotator
    from crowdkit.aggregation import DawidSkene

    long = votes.stack().dropna().astype(int).rename("label").rename_axis(["task", "worker"]).reset_index()
    row = {"Dawid-Skene": np.mean(DawidSkene().fit_predict(long).loc[votes.index] != truth)}
    if not margins.size:
        return row
    probabilities = expit(margins.astype(float))
    probabilities /= probabilities.sum(axis=1, keepdims=True)
    found = get_label_quality_multiannotator(
        votes, probabilities, return_detailed_quality=False, return_annotator_stats=False, verbose=False
    )
    return {**row, "CROWDLAB": np.mean(found["label_quality"].consensus_label != truth)}


def _natural(table: str) -> Row:
    features, votes, truth = voted(table)
    text = {"text": ["text"]} if features is not None and "text" in features else {}
    model = CorruptedLabelClassifier("labellers", random_state=1, **text)
    with patch.object(sequence, "estimate_from_votes", wraps=estimate_from_votes) as watched:
        model.fit(features, votes, truth=truth)
    rows, count, seed = watched.call_args.args[:3]
    found, held = estimate_from_votes(rows, count, seed), {}
    for factor in FACTORS:
        with patch.object(estimate, "IN_DOUBT", replace(estimate.IN_DOUBT, factor=factor)):
            result = assess(rows, list(map(str, range(count))), found, "err", "labellers", seed).result
        held[str(factor)] = _held(_figures(result))
    return {
        "corrpipe": np.mean(model.truth_proba_.argmax(axis=1) != truth),
        "Without features": np.mean(
            CorruptedLabelClassifier("labellers").fit(None, votes).truth_proba_.argmax(axis=1) != truth
        ),
        "Majority": _majority(votes, truth),
        **_theirs(votes, truth, rows.scores),
        "Estimated": model.result_.verdict == "estimated",
        **held,
    }


def class_votes(options: Options) -> Tables:
    """The error of the inferred labels, and how many figures the ranges hold under each factor of doubt."""
    cases = [{"table": name} for name in (TABLES[2:4] if options.quick else TABLES)]
    runs = collect("class-votes", cases, _natural, options).set_index("table")
    errors = runs[["corrpipe", "Without features", "Majority", "Dawid-Skene", "CROWDLAB"]]
    found = with_mean(100 * errors).join(runs.Estimated.rename("`estimated`"))
    yield table("The error of the inferred labels:", "Table", found)
    held = runs[list(map(str, FACTORS))]
    chosen = {name: (held.drop(name).min() >= HELD).idxmax() for name in held.index}
    found = (100 * held).assign(**{f"The least at which the others hold {HELD:.0%}": chosen})
    caption = f"Coverage, in percent, by the factor of doubt. Its default is {estimate.IN_DOUBT.factor:g}."
    yield table(caption, "Table", found, 0)


def _simulated(design: str, seed: int) -> Row:
    features, votes, truth = DESIGNS[design].draw(seed)
    model = CorruptedLabelClassifier("labellers", backend="logistic", random_state=seed)
    figures = _figures(model.fit(features, votes, truth=truth).result_)
    headlines = [*(each.prior for each in model.result_.classes), model.result_.noise["mislabelled"]]
    headlines += filter(None, [model.result_.metrics["err"]])
    return {
        "corrpipe": np.mean(model.truth_proba_.argmax(axis=1) != truth),
        "Majority": _majority(pd.DataFrame(votes), truth),
        "Classes estimated": np.mean([each.prior.source == "estimated" for each in model.result_.classes]),
        "Estimated priors and errors held": _held([each for each in headlines if each.source == "estimated"]),
        "All figures held": _held(figures),
    }


def class_crowds(options: Options) -> Tables:
    """Simulated crowds: the error of the inferred labels, the verdicts, and the coverage."""
    seeds = range(FIRST_SEED, FIRST_SEED + options.count(3))
    cases = [{"design": name, "seed": seed} for seed in seeds for name in DESIGNS]
    headings = {
        "corrpipe": "Error",
        "Majority": "The majority's",
        "Classes estimated": "Classes `estimated`, %",
        "Estimated priors and errors held": "Coverage of `estimated` priors and errors, %",
        "All figures held": "Of all figures, %",
    }
    found = means(collect("class-crowds", cases, _simulated, options), "design", headings)
    yield table(
        f"The inferred labels and the intervals, over {counted(len(seeds), 'seed')}:", "Design", found
    )
