"""Real votes beside other methods, and what each part of the model of votes earns."""

import itertools
from contextlib import ExitStack
from dataclasses import replace
from functools import cache
from unittest.mock import patch

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.harness import RESULTS, Options, Row, Tables, collect, covers
from benchmarks.layout import means, table, with_mean
from corrpipe import CorruptedLabelClassifier
from corrpipe.builtin.pooled import Labellers, pooled
from corrpipe.learning.inputs import labels_of
from corrpipe.learning.recipe import make_recipe
from corrpipe.learning.sequence import train
from corrpipe.maths.calibration import fit_sigmoid
from corrpipe.registry import Registry
from corrpipe.rows import Rows
from corrpipe.structure import agreement, crowd_fit, panel

TABLES = (
    *("sentiment", "music_crowd", "product", "medical_cause", "zencrowd", "cervical"),
    *("llmjudge", "youtube", "spouse", "basketball", "sms", "bluebird"),
)
#: The values of `panel.PULL` and `panel.CORRELATION` that are tried.
GRID = list(itertools.product((0.2, 0.4, 0.6), (0.05, 0.1, 0.2)))
#: The defaults were chosen on simulations with lower seeds.
FIRST_SEED = 1000


def _full_silence(votes, of=panel.Panel.of):
    return replace(of(votes), silence=np.ones(len(votes.names)))


def _either_way(self, strata, negatives, positives):
    is_rule = strata["rule"].to_numpy()
    return tuple(
        np.where(is_rule, (each.yes + 0.5) / (each.total + 1), pooled(each, ~is_rule))
        for each in (negatives, positives)
    )


#: How each part of the model is switched off: an object, its attribute, and what replaces that.
PARTS = {
    "The pull to the share of votes": (panel, "PULL", 0.0),
    "Each further vote counts for less": (panel, "CORRELATION", 0.0),
    "Near-copies share a vote": (agreement, "NEAR", 0.0, agreement, "FAR", 1e-9),
    "Rules": (panel, "MOST_WITH_RULES", 0),
    "Silence counts by coverage": (panel.Panel, "of", _full_silence),
    "A rule is never read backwards": (Labellers, "ends", _either_way),
}


def voted(table: str) -> tuple[pd.DataFrame | None, pd.DataFrame, np.ndarray, dict]:
    """The features, the votes as a table, and the truth, of the rows that have a vote."""
    features, votes, truth = tables.crowd(table)
    wide = votes.pivot(index="item", columns="rater", values="label")
    text = {"text": ["text"]} if "text" in features else {}
    return features.iloc[wide.index] if features.shape[1] else None, wide, truth[wide.index], text


def _error(chances: np.ndarray, truth: np.ndarray) -> float:
    return float(np.where(chances == 0.5, 0.5, (chances > 0.5) != truth).mean())


@cache
def _scored(table: str) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]:
    """The votes, the truth, the majority, and the out-of-fold margins of a model of it, which are kept."""
    features, votes, truth, text = voted(table)
    majority, path = labels_of(votes, "votes", None)[0].values, RESULTS / f"margins-{table}.npy"
    if features is None:
        return votes, truth, majority, np.zeros(len(truth))
    if not path.exists():
        trained = train(Rows.of(features, majority), make_recipe(Registry(), noise="ccn", **text))
        np.save(path, trained.scored.pieces[0].scores)
    return votes, truth, majority, np.load(path)


def _switched(*changes) -> ExitStack:
    """A context in which each object's attribute has a new value. `changes` holds those three in turn."""
    stack = ExitStack()
    for at in range(0, len(changes), 3):
        stack.enter_context(patch.object(*changes[at : at + 3]))
    return stack


def _refit(votes: pd.DataFrame, truth: np.ndarray, margins: np.ndarray) -> float:
    """The error of the model of votes, given these margins."""
    majority, cast = labels_of(votes, "votes", None)
    crowd = crowd_fit.CrowdFit.of(Labellers(), Rows.of(None, majority.values, votes=cast), margins)
    return _error(crowd.fit.posterior[crowd.patterns, 0], truth)


def _tried(table: str, pull: float, correlation: float) -> Row:
    """The error under these constants, with the table's features and without them."""
    votes, truth, _, margins = _scored(table)
    with _switched(panel, "PULL", pull, panel, "CORRELATION", correlation):
        errors = [_refit(votes, truth, each) for each in (margins, 0 * margins)[: 1 + margins.any()]]
    return {"error": np.mean(errors), "excess": max(errors) - _error(votes.mean(axis=1), truth)}


def _chosen(tried: pd.DataFrame) -> Row:
    """The constants with the least sum of the mean error and the worst excess over the majority's."""
    each = tried.groupby(["pull", "correlation"])
    return dict(zip(("pull", "correlation"), (each.error.mean() + each.excess.max()).idxmin(), strict=True))


def _ours(table: str, pull: float, correlation: float) -> Row:
    features, votes, truth, text = voted(table)
    with _switched(panel, "PULL", pull, panel, "CORRELATION", correlation):
        model = CorruptedLabelClassifier("labellers", random_state=1, **text).fit(
            features, votes, truth=truth
        )
    result = model.result_
    return {
        "corrpipe": _error(model.truth_proba_, truth),
        "Majority": _error(votes.mean(axis=1), truth),
        "Estimated": result.verdict == "estimated",
        "The prior is in its range": covers(result.noise["prior"]),
    }


def _theirs(table: str) -> Row:
    """CROWDLAB is given the out-of-fold probabilities of corrpipe's own backend, trained on the majority."""
    from cleanlab.multiannotator import get_label_quality_multiannotator
    from crowdkit.aggregation import DawidSkene
    from snorkel.labeling.model import LabelModel

    votes, truth, majority, margins = _scored(table)
    long = votes.stack().dropna().astype(int).rename("label").rename_axis(["task", "worker"]).reset_index()
    matrix, snorkel = votes.fillna(-1).to_numpy(int), LabelModel(verbose=False)
    snorkel.fit(matrix, seed=0, progress_bar=False)
    row = {
        "Dawid-Skene": _error(DawidSkene().fit_predict(long).loc[votes.index].to_numpy(), truth),
        "Snorkel": _error(snorkel.predict_proba(matrix)[:, 1], truth),
    }
    if not margins.any():
        return row
    chances = fit_sigmoid(margins, majority, 1 - majority, 0.0, 1.0)(margins)
    found = get_label_quality_multiannotator(
        votes, np.column_stack([1 - chances, chances]), return_detailed_quality=False, verbose=False
    )
    return {**row, "CROWDLAB": _error(found["label_quality"].consensus_label.to_numpy(), truth)}


def labellers(options: Options) -> Tables:
    """Each table is fitted from end to end, with the constants that the other tables choose."""
    names = TABLES[4:7] if options.quick else TABLES
    grid = [{"table": name, "pull": pull, "correlation": each} for name in names for pull, each in GRID]
    tried = collect("labellers-grid", grid, _tried, options)
    cases = [{"table": name, **_chosen(tried[tried.table != name])} for name in names]
    cases += [{"table": name, "pull": panel.PULL, "correlation": panel.CORRELATION} for name in names]
    fits = collect("labellers", cases, _ours, options).set_index("table")
    ours, defaults = fits[: len(names)], fits[len(names) :]
    theirs = collect("labellers-peers", [{"table": name} for name in names], _theirs, options).set_index(
        "table"
    )
    errors = ours[["corrpipe", "Majority"]].join(theirs)
    errors.insert(1, "With the default constants", defaults.corrpipe)
    found = with_mean(100 * errors).join(ours[["Estimated", "The prior is in its range"]])
    chosen = _chosen(tried)
    caption = (
        f"The error of the inferred labels. All the tables together choose a pull of {chosen['pull']:g} "
        f"and a correlation of {chosen['correlation']:g}."
    )
    yield table(caption, "Table", found.rename(columns={"Estimated": "`estimated`"}))


def _without(table: str, part: str | None) -> Row:
    votes, truth, _, margins = _scored(table)
    with _switched(*PARTS.get(part, ())):
        return {"With features": _refit(votes, truth, margins), "Without": _refit(votes, truth, 0 * margins)}


def _copied(table: str, flips: float) -> Row:
    """The change in the error from five copies of the busiest labeller, with some of their votes changed."""
    (votes, truth, _, margins), luck = _scored(table), np.random.default_rng(FIRST_SEED)
    own = votes[votes.count().idxmax()]
    changed = 1 - own if own.nunique() > 1 else np.nan
    copies = {f"copy{at}": own.mask(luck.random(len(own)) < flips, changed) for at in range(5)}
    return {"change": _refit(votes.assign(**copies), truth, margins) - _refit(votes, truth, margins)}


def labellers_parts(options: Options) -> Tables:
    """The error without each part of the model, and with copied labellers, from the kept margins."""
    names = TABLES[4:7] if options.quick else TABLES
    cases = [{"table": name, "part": part} for part in ("Nothing", *PARTS) for name in names]
    runs = collect("labellers-parts", cases, _without, options)
    found = means(runs, "part", {"With features": "Mean error, with features", "Without": "Without"})
    errors = 100 * runs.pivot(index="part", columns="table", values="Without")
    rises = errors.drop("Nothing") - errors.loc["Nothing"]
    found["Largest rise, without"], found["On"] = rises.max(axis=1), rises.idxmax(axis=1)
    yield table("With one part of the model switched off:", "Switched off", found)

    cases = [{"table": name, "flips": flips} for flips in (0.0, 0.02) for name in names]
    runs = collect("labellers-copies", cases, _copied, options)
    rises = 100 * runs.pivot(index="flips", columns="table", values="change").rename("{:.0%}".format)
    found = pd.DataFrame({"Mean rise in the error": rises.mean(axis=1), "Largest": rises.max(axis=1)})
    found["On"] = rises.idxmax(axis=1).where(found.Largest > 0)
    yield table("With five copies of the busiest labeller:", "Votes changed in a copy", found)
