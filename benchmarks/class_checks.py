"""More than two classes with 300 checked rows: whether the intervals hold, and what the checks teach."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from benchmarks import class_tables, tables
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import counted, table
from benchmarks.natural import BUDGET
from corrpipe.classes.assessing import ClassAssessment, assess
from corrpipe.classes.cleaning import best_labels
from corrpipe.classes.pools import pools_of
from corrpipe.learning.classes.sequence import ClassLearner
from corrpipe.learning.recipe import make_recipe
from corrpipe.registry import Registry
from corrpipe.review import drawing, sheets
from corrpipe.review.identity import Identity
from corrpipe.rows import Rows
from corrpipe.tables.labels.class_votes import read_class_votes
from corrpipe.tables.labels.votes import Cast

#: The true shares of each simulation's classes.
SIMULATED = {"30 classes": np.full(30, 1 / 30), "a class of 1%": np.array([0.5, 0.3, 0.19, 0.01])}
VOTED = ("music10", "trec6", "cebab_stars5", "dog4", "llmjudge4")
TABLES = (*class_tables.NATURAL, *(f"{name}, votes" for name in VOTED), *SIMULATED)


@dataclass(frozen=True)
class Start:
    """A table that has been scored and assessed once, with no check."""

    names: list[str]
    first: ClassAssessment

    def checked(self, draw: int) -> ClassAssessment:
        """One turn of the review loop. A random sample does not change training, so that is not repeated."""
        rows = self.first.rows
        identity = Identity("0" * 32, np.arange(len(rows)))
        drawn = drawing.draw(pools_of(self.first)["labelled"], BUDGET, "informative", draw)
        sheet = sheets.Sheet("sheet", sheets.make_sheet(drawn, identity), rows.truth[drawn.positions])
        rows = sheets.read_sheets([sheet], identity).onto(rows)
        return assess(rows, self.names, self.first.unchecked, "err", "ccn", 0)


def _simulated(priors: np.ndarray, size: int = 6_000) -> Rows:
    """Normal clouds that overlap a little, with 5% to 40% of each class's labels wrong."""
    generator = np.random.default_rng(0)
    truth = generator.choice(len(priors), size, p=priors)
    features = generator.normal(size=(len(priors), 10))[truth] + generator.normal(size=(size, 10))
    return Rows.of(features, 1.0 * class_tables.corrupt(truth, "random", 0), truth=1.0 * truth)


def _voted(name: str) -> Rows:
    frame = tables.read("classes", name)
    if "item" in frame:
        lines = tables.read("classes", f"{name}.votes")
        cast = Cast.of_lines(
            pd.Index(frame["item"]).get_indexer(lines["item"]), lines["rater"], lines["label"]
        )
    else:
        cast = Cast.of_columns(frame.filter(like="rater_"))
    names, truth = np.unique(frame["y_true"], return_inverse=True)
    votes, _ = read_class_votes(cast, 1.0 * np.searchsorted(names, cast.cells), len(frame), len(names))
    features = tables.features_of(frame).drop(columns=["item", *frame.filter(like="rater_")], errors="ignore")
    rows = Rows.of(features, votes.majority(), votes=votes, truth=1.0 * truth)
    rows = rows.take(~np.isnan(rows.labels))
    return replace(rows, positions=np.arange(len(rows)))


@lru_cache(1)
def start(table: str) -> Start:
    if table in SIMULATED:
        rows = _simulated(SIMULATED[table])
    elif table in class_tables.NATURAL:
        features, labels, truth = class_tables.natural(table)
        rows = Rows.of(features, 1.0 * labels, truth=1.0 * truth)
    else:
        rows = _voted(table.removesuffix(", votes"))
    names = [str(code) for code in range(int(rows.truth.max()) + 1)]
    recipe = make_recipe(Registry(), noise="ccn" if rows.votes is None else "labellers", backend="logistic")
    learner = ClassLearner(tuple(names))
    return Start(names, learner.finish(learner.train(rows, recipe), recipe).assessment)


def _case(table: str, draw: int) -> Row:
    first, after = start(table).first.result, start(table).checked(draw)
    result, rows = after.result, after.rows
    priors, error, wrong = (
        [each.prior for each in result.classes],
        result.metrics["err"],
        result.noise["mislabelled"],
    )
    # A plain sample's interval, for the population that the table is itself a sample of.
    plain = [2 * 1.96 * np.sqrt(each.true * (1 - each.true) / BUDGET) for each in priors]
    found = {
        "Priors": priors,
        "Rarest prior": [min(priors, key=lambda each: each.true)],
        "Wrong labels": [wrong],
        "Matrix": [cell for row in result.noise_matrix for cell in row],
        "Error": [error],
        "Mean BER, F1": [result.metrics["ber"], result.metrics["f1"]],
        "Precision": [each.precision for each in result.classes],
        "Recall": [each.recall for each in result.classes],
    }
    row = {name: np.mean(list(map(covers, each))) for name, each in found.items() if each[0]}
    row["Width for the priors, %"] = sum(each.high - each.low for each in priors) / sum(plain)
    if error:
        row["For the error, %"] = (error.high - error.low) / (
            2 * 1.96 * np.sqrt(error.true * (1 - error.true) / BUDGET)
        )
        row |= {"True error before": first.metrics["err"].true, "After": error.true}
    for name, labels in {
        "Unchecked labels wrong": rows.labels,
        "Once cleaned": best_labels(after)["labelled"][0],
    }.items():
        row[name] = np.mean((labels != rows.truth)[~rows.checked])
    return row


def class_checks(options: Options) -> Tables:
    """The natural tables with more than two classes, and two simulations."""
    names, draws = ("music10", "dog4, votes") if options.quick else TABLES, options.count(20, 3)
    runs = collect(
        "class-checks",
        [{"table": name, "draw": draw} for name in names for draw in range(draws)],
        _case,
        options,
    )
    found = 100 * runs.drop(columns="draw").groupby("table", sort=False).mean()
    caption = f"Coverage with {BUDGET} checks, in percent, over {counted(draws, 'draw')}:"
    yield table(caption, "Table", found.loc[:, :"Recall"], 0)
    yield table(
        "Widths against a plain sample's, and what the checks teach:",
        "Table",
        found.loc[:, "Width for the priors, %":],
    )
