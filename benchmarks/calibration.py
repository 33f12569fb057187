"""Whether the report of calibration is honest, on scores whose true calibration error is known."""

import numpy as np
from scipy.special import expit

from benchmarks.harness import Options, Row, Tables, collect
from benchmarks.layout import counted, means, table
from corrpipe.analysis.calibration import calibration as calibration_of
from corrpipe.analysis.checks import checked_shares
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.from_labels import Doubts, estimate_from_labels
from corrpipe.inference.reliability import band_of
from corrpipe.inference.weighing import with_checks
from corrpipe.learning.inputs import read_inputs
from corrpipe.learning.recipe import make_recipe
from corrpipe.learning.sequence import learn
from corrpipe.learning.sources import given_scores
from corrpipe.registry import Registry
from corrpipe.result import Reliability

ROWS, CHECKS, SPREAD, FLIPPED = 3000, 300, 2.5, 0.15
#: What is added to the true log-odds. It makes errors of 0, about 6 and about 12 points.
SHIFTS = (0.0, 0.5, 1.0)


def true_error(shift: float) -> float:
    odds = np.random.default_rng(0).normal(0, SPREAD, 200_000)
    scores = expit(odds + shift)
    return float(np.abs(np.bincount(band_of(scores), expit(odds) - scores)).sum() / len(odds))


def measured(evidence: str, shift: float, seed: int) -> Reliability:
    """The calibration that `evaluate` would report, without its other figures."""
    generator = np.random.default_rng([seed, 27])
    odds = generator.normal(0, SPREAD, ROWS)
    truth = 1.0 * (generator.random(ROWS) < expit(odds))
    labels = np.abs(truth - (generator.random(ROWS) < FLIPPED))
    rates = {"rho_pos": FLIPPED, "rho_neg": FLIPPED}
    recipe = make_recipe(Registry(), noise={"name": "ccn", **rates}, seed=seed, threads=1)
    known = {
        "truth": {"truth": truth},
        "checks": {"verified": np.where(np.arange(ROWS) < CHECKS, truth, np.nan), "verified_at_random": True},
        "given rates": {},
    }[evidence]
    rows, method = read_inputs(None, labels, recipe, None, **known).rows, recipe.method
    scored = learn(given_scores(rows, expit(odds + shift), seed, None, None, ()), recipe).scored
    summary = scored.summary(method.noise)
    estimate = with_checks(
        method, summary, estimate_from_labels(method, summary, Doubts()), checked_shares(scored), scored.flaw
    )
    assessment = Assessment(method, summary, estimate)
    return calibration_of(assessment, scored, None, assessment, True)


def _case(evidence: str, shift: float, seed: int) -> Row:
    found, true = measured(evidence, shift, seed), true_error(shift)
    error = found.error
    return {
        "True error": true,
        "Estimate": error and error.value,
        "Width": error and error.high - error.low,
        "Covered": bool(error and error.low <= true <= error.high),
        **{f"Called {status}": found.status == status for status in ("calibrated", "miscalibrated")},
    }


def calibration(options: Options) -> Tables:
    """Scores that are calibrated, or shifted, judged by each kind of evidence."""
    seeds = options.count(40, 2)
    cases = [
        {"evidence": evidence, "shift": shift, "seed": seed}
        for seed in range(seeds)
        for evidence in ("truth", "checks", "given rates")
        for shift in SHIFTS
    ]
    runs = collect("calibration", cases, _case, options)
    headings = {name: name for name in ("True error", "Estimate", "Width")}
    headings |= {name: f"{name}, %" for name in ("Covered", "Called calibrated", "Called miscalibrated")}
    found = means(runs, runs.evidence.str.capitalize() + runs["shift"].map("; {:g}".format), headings)
    yield table(f"The calibration error, over {counted(seeds, 'seed')}:", "Evidence; shift", found)
