"""Labels that went wrong in the world: from the labels alone, and with 300 checked rows."""

from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
from sklearn.metrics import average_precision_score
from sklearn.model_selection import train_test_split

from benchmarks import peers, tables
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import SYMBOLS, counted, means, table, with_mean
from corrpipe.analysis.scored import Scored
from corrpipe.learning.recipe import Recipe, make_recipe
from corrpipe.learning.sequence import Trained, finish, learn, train
from corrpipe.learning.sources import Scores, ScoreSource
from corrpipe.learning.yes_no_findings import YesNoFindings
from corrpipe.registry import Registry
from corrpipe.review import drawing, sheets
from corrpipe.review.identity import Identity
from corrpipe.review.rounds import Answers
from corrpipe.rows import Rows

BUDGET = 300
Start = tuple[Rows, Recipe, Trained, YesNoFindings]


def _start(table: str, seed: int, rows: np.ndarray | slice = slice(None)) -> Start:
    features, labels, truth = tables.natural(table)
    data = Rows.of(features.iloc[rows], labels[rows].astype(float), truth=truth[rows].astype(float))
    recipe = make_recipe(Registry(), noise="pu_censoring" if table == "diabetes_pu" else "ccn", seed=seed)
    trained = train(data, recipe)
    return data, recipe, trained, finish(trained, recipe)


whole = lru_cache(1)(_start)


def checked(start: Start, draw: int, budget: int = BUDGET, pick: str = "informative") -> YesNoFindings:
    """One turn of the review loop."""
    return finish(taught(start, draw, budget, pick), start[1])


def taught(start: Start, draw: int, budget: int = BUDGET, pick: str = "informative") -> Trained:
    """The start with the answers to one sheet."""
    data, _, _, fit = start
    identity = Identity("0" * 32, np.arange(len(data.labels)))
    drawn = drawing.draw(fit.pools["labelled"], budget, pick, draw)
    frame = sheets.make_sheet(drawn, identity)
    checks = sheets.read_sheets([sheets.Sheet("sheet", frame, data.truth[drawn.positions])], identity)
    return with_answers(start, checks)


def with_answers(start: Start, checks: Answers) -> Trained:
    """The start with these checks. A random sample does not change training, so that is not repeated."""
    data, recipe, trained, _ = start
    rows, learned = checks.onto(trained.scored.pieces[0]), trained.learned
    rows = replace(rows, features=learned.encoder.transform(data.columns)) if learned else rows
    scored = partial(Scored.whole, rows, recipe.seed, trained.scored.names, scale=trained.scored.scale)
    return learn(ScoreSource(lambda _: Scores(scored, None, learned), data, None, True), recipe)


def _from_labels(table: str, seed: int) -> Row:
    data, _, _, fit = whole(table, seed)
    rates = [fit.result.noise[name] for name in ("rho_pos", "rho_neg")]
    missed = not all(map(covers, rates))
    return {
        "True ρ₊": rates[0].true,
        "Upper end for ρ₊": rates[0].high,
        "Called uncertain": fit.result.verdict == "uncertain",
        "A rate beyond its bound": missed,
        "Suspects' precision": average_precision_score(data.labels != data.truth, fit.suspects.suspicion),
    }


def _cleanlab(table: str, seed: int) -> Row:
    features, labels, truth = tables.natural(table)
    return {
        "cleanlab's": peers.cleanlab_noise(tables.as_numbers(features)[0], labels, truth, seed)[
            "cleanlab_precision"
        ]
    }


def _with_checks(table: str, draw: int) -> Row:
    start = whole(table, 0)
    result = checked(start, draw).result
    figures = {**result.noise, **result.metrics}
    prior, rows = figures["prior"].true, result.rows
    return {
        "Error of ρ₊": abs(figures["rho_pos"].value - figures["rho_pos"].true),
        "Error of the prior": abs(figures["prior"].value - prior),
        "Width for ρ₊": figures["rho_pos"].high - figures["rho_pos"].low,
        "variance": prior * (1 - prior) * rows / (rows - 1),
        "rows": rows,
        **{name: covers(figures[name]) for name in SYMBOLS},
    }


def _overweight(seed: int) -> Row:
    features, labels, truth = tables.natural("overweight")
    seen, test = train_test_split(np.arange(len(truth)), test_size=0.2, stratify=truth, random_state=seed)
    start = _start("overweight", seed, seen)
    numbers, unseen = tables.as_numbers(features.iloc[seen], features.iloc[test])

    def error(fit: YesNoFindings) -> float:
        return float(np.mean(fit.model.predict(features.iloc[test]).prediction != truth[test]))

    return {
        "Uncorrected": np.mean(
            peers.lightgbm(seed).fit(numbers, labels[seen]).predict(unseen) != truth[test]
        ),
        "corrpipe, from labels alone": error(start[-1]),
        f"corrpipe, with {BUDGET} checks": np.mean([error(checked(start, draw)) for draw in range(10)]),
    }


def natural(options: Options) -> Tables:
    """The five tables with natural noise."""
    names, seeds = ("music", "wilms") if options.quick else tables.NATURAL, options.count(3)
    cases = [{"table": name, "seed": seed} for seed in range(seeds) for name in names]
    runs = collect("natural", cases, _from_labels, options)
    runs = runs.merge(collect("natural-peers", cases, _cleanlab, options))
    headings = {
        "True ρ₊": "True ρ₊",
        "Upper end for ρ₊": "Upper end of its interval",
        "Called uncertain": "`uncertain`, %",
        "A rate beyond its bound": "A true rate is outside its interval, %",
        "Suspects' precision": "Average precision of suspects",
        "cleanlab's": "cleanlab's",
    }
    yield table(
        f"From labels alone, over {counted(seeds, 'seed')}:", "Table", means(runs, "table", headings, "Mean")
    )

    draws = options.count(100, 5)
    cases = [{"table": name, "draw": draw} for name in names for draw in range(draws)]
    runs = collect("checked", cases, _with_checks, options)
    each = runs.assign(squared=runs["Error of the prior"] ** 2).groupby("table", sort=False).mean()
    # The size at which a plain random sample, drawn without replacement, has the same squared error.
    plain = 1 / (each.squared / each.variance + 1 / each.rows)
    errors = each[["Error of ρ₊", "Width for ρ₊", "Error of the prior"]].assign(
        **{"Rows needed, %": BUDGET / plain}
    )
    yield table(f"With {BUDGET} checks, over {counted(draws, 'draw')}:", "Table", with_mean(100 * errors))
    yield table("Their coverage, in percent:", "Table", means(runs, "table", SYMBOLS, "Mean"), 0)

    if not options.quick:
        runs = collect("overweight", [{"seed": seed} for seed in range(seeds)], _overweight, options)
        errors = 100 * runs.drop(columns="seed").mean().to_frame("Test error")
        yield table(f"On `overweight`, over {counted(seeds, 'split')}:", "Model", errors)
