"""The noise of the plurality among classes, as the labellers' agreement shows it. No check takes part."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from corrpipe.classes.crossing import one_hot
from corrpipe.classes.from_labels import estimate_from_labels
from corrpipe.classes.screening import screen
from corrpipe.classes.votes.crowd import ClassCrowd, votes_of
from corrpipe.classes.votes.doubt import Allowance
from corrpipe.classes.votes.estimate import VotedEstimate
from corrpipe.classes.votes.qualities import guessers
from corrpipe.contracts import Floats, Mask
from corrpipe.maths.bootstrap import DRAWS, block_weights
from corrpipe.maths.mixture import ratio
from corrpipe.rows import Rows, ScoredRows
from corrpipe.structure import crowd_estimate as shared
from corrpipe.tables.names import listed

#: The range of 40 draws is a 95% interval. A table whose rows and confusion matrices would have more cells
#: than this in all its draws gets fewer, since their luck is then far below the slack.
MOST_DRAWS, FEWEST_DRAWS, MOST_CELLS = 40, 8, 4_000_000
#: A correlation ρ of the errors moves the log-odds of a row with three to five votes by about this times ρ.
ODDS_PER_CORRELATION = 10
#: With fewer rightly labelled rows than this, a class's rate of wrong labels is known only to a third.
FEWEST_CLEAR = 10

VOTED = "The figures are those of the {rows:,} rows that have a vote, and the given label is their plurality."
UNTESTED = (
    "The votes cannot rule out that the labellers err together, or show which of them errs. That takes many "
    "rows with four votes that beat chance and now and then differ, unless a model tells the classes apart."
)
WEAK = "In each uncertain class, too few rows have clear votes, or the plurality is too often wrong."


def targets(rows: Rows, count: int) -> Floats:
    """Rows by classes, to train on: the posterior from the votes alone or, with rules, the shares of votes.

    A model can learn a rule by heart, and would then confirm whatever was first believed of that rule.
    """
    no_margins = np.empty((len(rows), 0))
    crowd = ClassCrowd.of(rows, no_margins)
    problem = crowd.problem(rows, no_margins)
    found = problem.tally if crowd.panel.rules.any() else problem.posterior(crowd.fit)
    return np.ascontiguousarray(ratio(found.astype(float), found.sum(axis=1, keepdims=True, dtype=float)))


def estimate_from_votes(
    rows: ScoredRows, count: int, seed: int, feature_names: Sequence[str] = (), threads: int = 1
) -> VotedEstimate:
    """Estimate how the true classes turned into the plurality, from how the votes and any margins agree.

    The plateaus of the margins show the noise however the labellers' errors are correlated. If every class
    has one, they stand in for tests of independence that cannot be made. If the margins were learned from the
    rows' features, their `feature_names` have those screened for faults.
    """
    crowd = ClassCrowd.of(rows, rows.scores)
    problem, objection, plateaus = crowd.problem(rows, rows.scores), _objection(crowd, rows), None
    link = problem.link(crowd.fit, rows.weight)
    # A column that copies the plurality may well break its ties otherwise.
    found = screen(
        replace(rows, measured=rows.measured & ~votes_of(rows).tied()), link, feature_names, seed, threads
    )
    faults = [*found.about_scores, *found.about_noise]
    objection = faults[0].message if faults else objection
    if objection == UNTESTED and rows.scores.size:
        from_labels = estimate_from_labels(rows, list(map(str, range(count))), seed)
        if "uncertain" not in from_labels.sources:
            objection, plateaus = None, from_labels
    posterior = problem.posterior(crowd.fit)
    is_uncertain = _weak(rows, posterior) | bool(objection)
    basis = WEAK if is_uncertain.any() else shared.AGREEMENT if plateaus is None else shared.PLATEAUS

    draws = int(np.clip(MOST_CELLS // (posterior.size + crowd.fit.logs.size), FEWEST_DRAWS, MOST_DRAWS))
    refits = tuple(
        crowd.fit if is_uncertain.all() else problem.resampled(crowd.fit, weights[rows.blocks])
        for weights in block_weights(seed)[DRAWS][:draws]
    )
    hidden = crowd.independence.hidden if crowd.independence and crowd.independence.is_tested else 0
    at_chance = compress(problem.votes.names, guessers(problem.votes, posterior) & ~crowd.panel.rules)
    return VotedEstimate(
        sources=tuple("uncertain" if each else "estimated" for each in is_uncertain),
        link=link,
        reasons=(objection or basis, VOTED.format(rows=len(rows))),
        notices=(
            *faults,
            *found.cautions,
            *shared.about_labellers(votes_of(rows), crowd.panel.kin, list(at_chance)),
        ),
        crowd=crowd,
        refits=refits,
        slack=Allowance(shared.SLACK, float(np.exp(ODDS_PER_CORRELATION * hidden))),
        plateaus=plateaus,
        seed=seed,
    )


def _objection(crowd: ClassCrowd, rows: Rows) -> str | None:
    """Why the labellers' agreement cannot be trusted to show how they err, if it cannot."""
    if crowd.independence is None:
        return shared.RULES.format(names=listed(compress(votes_of(rows).counted.names, crowd.panel.rules)))
    if (finding := crowd.independence.finding) is None:
        return None if crowd.independence.is_tested else UNTESTED
    # EM takes near-copies to be right, and so the tests would blame the other labellers.
    has_kin = len(set(crowd.panel.kin)) < len(crowd.panel.kin)
    return shared.TOGETHER.format(how=", and some are near-copies" if has_kin else finding)


def _weak(rows: Rows, posterior: Floats) -> Mask:
    """The classes that have few clear rows, whose label is more often wrong than right, or whose own label
    hardly leads the one that is most confused with it.
    """
    counts = posterior.T @ one_hot(rows.labels, posterior.shape[1])
    right = np.diag(counts)
    lead = right - (counts - np.diag(right)).max(axis=1)
    fewest = np.maximum(counts.sum(axis=0) / 2, FEWEST_CLEAR)
    return np.asarray((right < fewest) | (lead < shared.LEAST_GAP * counts.sum(axis=1)))
