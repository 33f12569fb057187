"""The coverage and the width of every kind of `verified` figure.

A random sample of checks does not change training, so each table is trained on once and its scores are
reused.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks import labellers, tables, traps
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import counted, means, table
from benchmarks.natural import Start, taught
from corrpipe import evaluate
from corrpipe.analysis.assessing import result_of
from corrpipe.analysis.checks import checked_shares
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.weighing import with_checks
from corrpipe.learning.inputs import read_inputs
from corrpipe.learning.recipe import make_recipe
from corrpipe.learning.sequence import finish, train
from corrpipe.maths.ranks import wilson_lower
from corrpipe.registry import Registry
from corrpipe.result import Result

#: The method was tuned on draws below this one.
FIRST_DRAW = 1000
METRICS = ("auc", "err", "f1", "precision", "recall")


def started(features, labels, truth, noise: str, text=None, **more) -> Start:
    recipe = make_recipe(Registry(), noise=noise, text=text)
    rows = read_inputs(features, labels, recipe, None, truth=truth, **more).rows
    trained = train(rows, recipe)
    return rows, recipe, trained, finish(trained, recipe)


def natural_table(table: str) -> tuple:
    """Features, labels, truth and noise model. Rare PU has a 5% prior, of which half is labelled."""
    if table != "rare PU":
        return *tables.natural(table), "pu_censoring" if table == "diabetes_pu" else "ccn"
    frame = traps.gaussians(np.random.default_rng(0), 6000, 0.05, 5, (0.5, 0))
    return frame.iloc[:, :5], frame.label.to_numpy(), frame.truth.to_numpy(), "pu_censoring"


@lru_cache(1)
def whole(table: str) -> Start:
    return started(*natural_table(table))


@lru_cache(2)
def voted(table: str, with_columns: bool) -> Start:
    features, votes, truth, text = labellers.voted(table)
    return started(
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
def _two_scores(table: str) -> tuple:
    """Linear models of up to 3,000 rows, out of fold: one learns the labels, and one the truth."""
    features, labels, truth, _ = (each[:3000] for each in natural_table(table))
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


def _drawn(
    name: str, cases: list[Row], measure: Callable[..., Row], draws: int, options: Options
) -> pd.DataFrame:
    cases = [{**case, "draw": FIRST_DRAW + at} for case in cases for at in range(draws)]
    return collect(f"verified-{name}", cases, measure, options)


def verified(options: Options) -> Tables:
    draws, natural = options.count(100, 2), ("wilms",) if options.quick else tables.NATURAL
    over = f"over {counted(draws, 'draw')}"
    cases = [
        {"table": name, "sheet": sheet} for name in (*natural, "rare PU") for sheet in ("ours", "uniform")
    ]
    runs = _drawn("widths", cases, _widths, draws, options)
    rows = runs.table + runs.sheet.map({"ours": "", "uniform": ", a uniform draw"})
    headings = {
        "Width of prior": "Width for the prior, %",
        "Width of err": "For ERR, %",
        "Verified": "`verified`, %",
        "prior": "Coverage of the prior, %",
    }
    found = means(runs, rows, headings, "All")
    others = means(runs, rows, {name: name for name in ("rho_pos", "rho_neg", *METRICS)}, "All")
    found["Of the rates and metrics, %"], found["Of the worst one, %"] = (
        others.mean(axis=1),
        others.min(axis=1),
    )
    yield table(f"Widths against Wilson's, and coverage, {over}:", "Table", found)

    runs = _drawn(
        "labellers", [{"table": name} for name in ("llmjudge", "sentiment")], _labellers, draws, options
    )
    found = runs.drop(columns="draw").groupby("table").mean().rename(columns={"Coverage": "Coverage, %"})
    yield table(f"Each labeller's rates, with 200 checks, {over}:", "Table", found, 0)

    cases = [{"table": name} for name in ("music_crowd", "cervical", "youtube", "spouse")]
    runs = _drawn("columns", cases, _columns, min(draws, 25), options)
    headings = {
        "With columns": "Width, with features",
        "Without": "Without",
        "Coverage": "Coverage, with features, %",
    }
    caption = f"The prior from votes and 200 checks, over {counted(runs.draw.nunique(), 'draw')}:"
    yield table(caption, "Table", means(runs, "table", headings))

    runs = _drawn("difference", [{"table": name} for name in natural], _difference, draws, options)
    found = means(runs, "table", {"err": "In ERR, %", "auc": "In AUC, %"}, "All")
    yield table(f"Coverage of the difference of two linear scores, with 200 checks, {over}:", "Table", found)
