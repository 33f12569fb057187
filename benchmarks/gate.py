"""How often the gate promotes a better, an equal and a worse model, by checks of the test rows."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np
import pandas as pd

from benchmarks import tables
from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import counted, means, table
from benchmarks.natural import taught
from benchmarks.verified import FIRST_DRAW, METRICS, natural_table, started
from corrpipe.analysis.held_out import with_test
from corrpipe.analysis.scored import Scored
from corrpipe.learning.recipe import Recipe
from corrpipe.learning.sequence import Trained, finish, scored_test_rows
from corrpipe.learning.yes_no_findings import YesNoFindings
from corrpipe.maths.bootstrap import random_blocks
from corrpipe.review import drawing, sheets
from corrpipe.review.identity import Identity
from corrpipe.rows import Rows
from corrpipe.spec.gate import Gate

TEST_CHECKS = 150
#: What the challenger and the champion learned from, by how the challenger compares on `overweight`.
PAIRS = {"better": ("checks", "labels"), "equal": ("checks", "equal"), "worse": ("labels", "checks")}


@lru_cache(1)
def _split(table: str, seed: int) -> tuple[Rows, dict[str, tuple[Trained, YesNoFindings]], Recipe]:
    """Up to 1,500 test rows, and models of up to 3,000 others: from the labels, and with 300 checks."""
    features, labels, truth, noise = natural_table(table)
    order = np.random.default_rng(seed).permutation(len(labels))[:4500]
    test, seen = np.split(order, [len(order) // 3])
    start = started(features.iloc[seen], labels[seen], truth[seen], noise)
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


def gate(options: Options) -> Tables:
    seeds = range(FIRST_DRAW, FIRST_DRAW + options.count(40))
    others = ("wilms",) if options.quick else tables.NATURAL[1:]
    cases = [("overweight", *pair, seed, 3) for seed in seeds for pair in PAIRS.values()]
    names = [f"overweight, {name}" for _ in seeds for name in PAIRS]
    cases += [(name, *PAIRS["better"], seed, 10) for name in others for seed in seeds[:3]]
    names += [name for name in others for _ in seeds[:3]]
    keys = ("table", "ours", "theirs", "seed", "draws")
    runs = collect("verified-gate", [dict(zip(keys, each, strict=True)) for each in cases], _gate, options)
    shares = ("Promoted unchecked", "Promoted", "The gain is covered", "Test metrics are covered")
    found = means(
        runs, pd.Series(names), {"True gain": "True gain", **{name: f"{name}, %" for name in shares}}
    )
    caption = (
        f"On `overweight`, {counted(len(seeds), 'split')} of 3 sheets; elsewhere, {len(seeds[:3])} of 10:"
    )
    yield table(caption, "Table and challenger", found)
