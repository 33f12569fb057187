"""A checker who errs: the prior's interval from one look at each row, and with second and third looks."""

from functools import lru_cache

import numpy as np

from benchmarks.harness import Options, Row, Tables, collect, covers
from benchmarks.layout import counted, table
from benchmarks.natural import BUDGET, Start, with_answers
from corrpipe.learning.recipe import make_recipe
from corrpipe.learning.sequence import finish, train
from corrpipe.registry import Registry
from corrpipe.review import drawing, looks, sheets
from corrpipe.review.identity import Identity
from corrpipe.rows import Rows

ROWS, PRIOR, RHO_POS, RHO_NEG, CHECKER_ERROR = 10_000, 0.05, 0.3, 0.01, 0.03
LOOKS = {1: "One", 2: "With `review --again`; ties are skipped", 3: "And once more, to settle the ties"}


@lru_cache(1)
def _start() -> Start:
    """Two Gaussians whose means are 2.5 standard deviations apart."""
    generator = np.random.default_rng(0)
    truth = generator.random(ROWS) < PRIOR
    features = generator.normal(size=(ROWS, 5)) + np.outer(truth, [2.5, 0, 0, 0, 0])
    labels = truth ^ (generator.random(ROWS) < np.where(truth, RHO_POS, RHO_NEG))
    data = Rows.of(features, labels.astype(float), truth=truth.astype(float))
    recipe = make_recipe(Registry(), noise="ccn", backend="logistic")
    trained = train(data, recipe)
    return data, recipe, trained, finish(trained, recipe)


def _measure(draw: int, most_looks: int) -> Row:
    data, recipe, _, fit = start = _start()
    identity, generator = Identity.of(None, data, np.arange(ROWS)), np.random.default_rng([1, draw])
    drawn, done = drawing.draw(fit.pools["labelled"], BUDGET, "informative", draw), []
    for look in range(most_looks):
        if look == 2 and not np.isnan(sheets.read_sheets(done, identity).checks.answers).any():
            break
        if look:
            drawn = looks.draw_again(done, [done[-1].name], {"labelled": identity}, None, draw)[0]["labelled"]
        errs = generator.random(len(drawn.positions)) < CHECKER_ERROR
        answers = np.abs(data.truth[drawn.positions] - errs)
        done.append(sheets.Sheet(f"look {look}", sheets.make_sheet(drawn, identity), answers))
    result = finish(with_answers(start, sheets.read_sheets(done, identity)), recipe).result
    prior = result.noise["prior"]
    return {
        "Answers": sum(len(each.frame) for each in done),
        "`verified`, %": 100 * (result.verdict == "verified"),
        "Coverage, %": 100 * covers(prior),
        "Bias": 100 * (prior.value - prior.true),
        "Width": 100 * (prior.high - prior.low),
    }


def second_looks(options: Options) -> Tables:
    """The prior under a checker who errs at random, by how many looks a row may get."""
    draws = options.count(100, 2)
    cases = [{"draw": draw, "most_looks": most} for draw in range(draws) for most in LOOKS]
    found = (
        collect("second_looks", cases, _measure, options).drop(columns="draw").groupby("most_looks").mean()
    )
    yield table(f"The prior, over {counted(draws, 'draw')}:", "Looks", found.rename(LOOKS), [0, 0, 0, 1, 1])
