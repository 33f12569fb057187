"""The coverage and the width of every kind of `verified` figure, and the gate that goes by them.

A random sample of checks does not change training, so each table is trained on once and its scores are
reused.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import labellers, tables, traps
from benchmarks.harness import Options, Row, collect, covers, show
from benchmarks.natural import Start, taught
from corrpipe import evaluate
from corrpipe.analysis.assessing import result_of
from corrpipe.analysis.checks import checked_shares
from corrpipe.analysis.held_out import with_test
from corrpipe.analysis.scored import Scored
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.weighing import with_checks
from corrpipe.learning.inputs import read_inputs
from corrpipe.learning.recipe import Recipe, make_recipe
from corrpipe.learning.sequence import Trained, finish, scored_test_rows, train
from corrpipe.learning.yes_no_findings import YesNoFindings
from corrpipe.maths.bootstrap import random_blocks
from corrpipe.maths.ranks import wilson_lower
from corrpipe.registry import Registry
from corrpipe.result import Result
from corrpipe.review import drawing, sheets
from corrpipe.review.identity import Identity
from corrpipe.rows import Rows
from corrpipe.spec.gate import Gate

#: The method was tuned on draws below this one.
FIRST_DRAW = 1000
TEST_CHECKS = 150
METRICS = ("auc", "err", "f1", "precision", "recall")


def _start(features, labels, truth, noise: str, text=None) -> Start:
    recipe = make_recipe(Registry(), noise=noise, text=text)
    rows = read_inputs(features, labels, recipe, None, truth=truth).rows
    trained = train(rows, recipe)
    return rows, recipe, trained, finish(trained, recipe)


def _natural(table: str) -> tuple:
    """Features, labels, truth and noise model. Rare PU has a 5% prior, of which half is labelled."""
    if table != "rare PU":
        return *tables.natural(table), "pu_censoring" if table == "diabetes_pu" else "ccn"
    frame = traps.gaussians(np.random.default_rng(0), 6000, 0.05, 5, (0.5, 0))
    return frame.iloc[:, :5], frame.label.to_numpy(), frame.truth.to_numpy(), "pu_censoring"


@lru_cache(1)
def whole(table: str) -> Start:
    return _start(*_natural(table))


@lru_cache(2)
def voted(table: str, with_columns: bool) -> Start:
    features, votes, truth, text = labellers.voted(table)
    return _start(
        *(
            (features, votes, truth, "labellers", text.get("text"))
            if with_columns
            else (None, votes, truth, "labellers")
        )
    )


def _at_random(start: Start, draw: int, count: int) -> Start:
    """The start with a pool that makes a sheet a simple random sample."""
    data, recipe, trained, found = start
    pool, ones = found.pools["labelled"], np.ones(len(data))
    order = np.random.default_rng(draw).permutation(len(data))
    even = replace(found)
    vars(even)["pools"] = {
        "labelled": replace(pool, positions=order, labels=0 * ones, priority=ones, subgroups=None)
    }
    return data, recipe, trained, even


def _checked(start: Start, draw: int, count: int) -> Result:
    """The result with the answers to one sheet. The estimate from the labels alone is not made again."""
    scored, method, unchecked = (
        taught(start, draw, count).scored,
        start[1].method,
        start[-1].assessments[0].estimate,
    )
    summary = scored.summary(method.noise)
    estimate = with_checks(method, summary, unchecked, checked_shares(scored), scored.flaw)
    return result_of(Assessment(method, summary, estimate), scored, None, None)


def _widths(table: str, sheet: str, draw: int) -> Row:
    start, count = whole(table), 150 if table == "rare PU" else 300
    result = _checked(start if sheet == "ours" else _at_random(start, draw, count), draw, count)
    figures, row = {**result.noise, **result.metrics}, {}
    for name in ("prior", "err"):
        true = np.array(figures[name].true)
        wilson = 1 - wilson_lower(1 - true, count, 1.96) - wilson_lower(true, count, 1.96)
        row[f"Width of {name}"] = float((figures[name].high - figures[name].low) / wilson)
    row["Verified"] = result.verdict == "verified"
    return row | {name: covers(figures[name]) for name in ("prior", "rho_pos", "rho_neg", *METRICS)}


def _labellers(table: str, draw: int) -> Row:
    start = voted(table, False)
    data, result = start[0], _checked(start, draw, 200)
    votes, held = pd.DataFrame(data.votes.matrix.toarray(), columns=data.votes.names), []
    for each in result.noise_by:
        own = votes[each.name].to_numpy()
        for figure, side in (
            ((each.rho_pos, 1), (each.rho_neg, 0)) if each.rho_pos.source == "verified" else ()
        ):
            wrong = (own > 0)[(own != 0) & (data.truth == side)] != side
            held.append(covers(replace(figure, true=wrong.mean())))
    return {"Labellers verified": len(held) / 2, "Coverage": 100 * np.mean(held)}


def _columns(table: str, draw: int) -> Row:
    """The prior's interval with and without the table's columns, from the same checks."""
    starts = (_at_random(voted(table, with_columns), draw, 200) for with_columns in (True, False))
    wide, bare = (_checked(start, draw, 200).noise["prior"] for start in starts)
    return {"With columns": wide.high - wide.low, "Without": bare.high - bare.low, "Coverage": covers(wide)}


@lru_cache(1)
def _split(table: str, seed: int) -> tuple[Rows, dict[str, tuple[Trained, YesNoFindings]], Recipe]:
    """Up to 1,500 test rows, and models of up to 3,000 others: from the labels, and with 300 checks."""
    features, labels, truth, noise = _natural(table)
    order = np.random.default_rng(seed).permutation(len(labels))[:4500]
    test, seen = np.split(order, [len(order) // 3])
    start = _start(features.iloc[seen], labels[seen], truth[seen], noise)
    trained = {"labels": start[2], "checks": taught(start, seed)}
    models = {name: (each, finish(each, start[1])) for name, each in trained.items()}
    return Rows.of(features.iloc[test], 1.0 * labels[test], truth=1.0 * truth[test]), models, start[1]


def _equally_good(scores: np.ndarray, edge: float, truth: np.ndarray, seed: int) -> np.ndarray:
    """The scores, mirrored in the threshold for half of their mistakes and for as many of the other rows."""
    luck, wrong = np.random.default_rng(seed), (scores >= edge) != truth
    rows = [luck.choice(np.flatnonzero(each), wrong.sum() // 2, replace=False) for each in (wrong, ~wrong)]
    return np.where(np.isin(np.arange(len(scores)), rows), 2 * edge - scores, scores)


def _challenger(table: str, ours: str, theirs: str, seed: int) -> Callable[[Rows], YesNoFindings]:
    """A function from the test rows, with any checks, to the run of `ours` with `theirs` as its champion."""
    test, models, recipe = _split(table, seed)
    (trained, found), other = models[ours], models.get(theirs, models[ours])[1].model
    features, edge = other.encoder.transform(test.columns), other.calibration.margin_at(other.threshold)
    scores = other.margins(features)
    if theirs == "equal":
        scores = _equally_good(scores, edge, test.truth, seed)
    champion = pd.DataFrame({"score": scores, "threshold": edge, "seen": 0.0})
    margins, blocks = replace(other, ranker=None).margins(features), random_blocks(len(test), None, 1)

    def run(rows: Rows) -> YesNoFindings:
        rows = replace(rows, champion=champion).with_scores(margins, blocks, features=features)
        scored = scored_test_rows(
            partial(Scored.whole, rows, 1, ()), trained.scored, trained.working_model, recipe
        )
        return replace(found, test=scored, result=with_test(found.result, found.assessments[0], scored))

    return run


def _gate(table: str, ours: str, theirs: str, seed: int, draws: int) -> Row:
    test, run = _split(table, seed)[0], _challenger(table, ours, theirs, seed)
    unchecked, identity = run(test), Identity("1" * 32, test.positions)

    def promoted(found: YesNoFindings) -> bool:
        result = replace(found.result, champion=replace(found.result.champion, model="champion"))
        return not Gate({}, ()).unmet(result.to_dict())

    true = unchecked.result.champion.metrics["err"].true - unchecked.result.test.metrics["err"].true
    rows = []
    for draw in range(draws):
        drawn = drawing.draw(unchecked.pools["test"], TEST_CHECKS, "informative", 100 * seed + draw)
        sheet = sheets.Sheet("sheet", sheets.make_sheet(drawn, identity), test.truth[drawn.positions])
        found = run(sheets.read_sheets([sheet], identity).onto(test))
        gain, metrics = found.result.champion.gain, found.result.test.metrics
        rows.append(
            {
                "Promoted": promoted(found),
                "The gain is covered": gain.low - 1e-9 <= true <= gain.high + 1e-9,
                "Test metrics are covered": np.mean([covers(metrics[name]) for name in METRICS]),
            }
        )
    return {"True gain": true, "Promoted unchecked": promoted(unchecked), **pd.DataFrame(rows).mean()}


@lru_cache(1)
def _two_scores(table: str) -> tuple:
    """Linear models of up to 3,000 rows, out of fold: one learns the labels, and one the truth."""
    features, labels, truth, _ = (each[:3000] for each in _natural(table))
    numbers, model = (
        np.nan_to_num(tables.as_numbers(features)[0]),
        make_pipeline(StandardScaler(), LogisticRegression(C=0.05)),
    )
    scores = {
        name: cross_val_predict(model, numbers, y, method="predict_proba")[:, 1]
        for name, y in (("labels", labels), ("truth", truth))
    }
    return labels, truth, scores


def _difference(table: str, draw: int) -> Row:
    labels, truth, scores = _two_scores(table)
    answers = np.where(np.random.default_rng(draw).permutation(len(truth)) < 200, truth, np.nan)
    result = evaluate(labels, scores, threshold=0.5, truth=truth, verified=answers, verified_at_random=True)
    row = {}
    for gain, sign in zip(result.comparison.differences, (-1, 1), strict=True):
        true = sign * (result.metrics[gain.measure].true - result.comparison.rival_metrics[gain.measure].true)
        row[gain.measure] = gain.low - 1e-9 <= true <= gain.high + 1e-9
    return row


def verified(options: Options) -> None:
    draws = range(FIRST_DRAW, FIRST_DRAW + options.count(100, 2))
    natural = ("wilms",) if options.quick else tables.NATURAL

    def means(name: str, cases: list[Row], measure, repeats=draws, over: str = "draw") -> pd.DataFrame:
        runs = collect(
            f"verified-{name}", [{**case, over: each} for case in cases for each in repeats], measure, options
        )
        return runs.drop(columns=over).groupby(list(cases[0]), sort=False).mean()

    cases = [
        {"table": table, "sheet": sheet} for table in (*natural, "rare PU") for sheet in ("ours", "uniform")
    ]
    show("Widths against Wilson's, and coverage", means("widths", cases, _widths))
    cases = [{"table": table} for table in ("llmjudge", "sentiment")]
    show("Each labeller's rates, with 200 checks", means("labellers", cases, _labellers), 1)
    cases = [{"table": table} for table in ("music_crowd", "cervical", "youtube", "spouse")]
    show("The prior's interval, in points", 100 * means("columns", cases, _columns, draws[:25]), 1)
    show(
        "The difference of two scores: coverage",
        100 * means("difference", [{"table": each} for each in natural], _difference),
        0,
    )

    pairs = [("checks", "labels"), ("checks", "equal"), ("labels", "checks")]
    runs = [("overweight", *pair, seed, 3) for seed in draws[:40] for pair in pairs]
    runs += [(table, *pairs[0], seed, 10) for table in natural if table != "overweight" for seed in draws[:3]]
    cases = [dict(zip(("table", "ours", "theirs", "seed", "draws"), each, strict=True)) for each in runs]
    found = collect("verified-gate", cases, _gate, options).drop(columns=["seed", "draws"])
    show(
        f"The gate, with {TEST_CHECKS} checked test rows, in percent",
        100 * found.groupby(["table", "ours", "theirs"], sort=False).mean(),
        1,
    )
