"""Looking through a sample's features for what would discredit the estimate of the noise."""

from corrpipe.analysis import dependence
from corrpipe.analysis.leaks import giveaways
from corrpipe.analysis.scored import Scored, one_of_each_unit
from corrpipe.errors import Notice
from corrpipe.inference.method import Method


def screen(scored: Scored, method: Method) -> tuple[list[Notice], list[Notice]]:
    """Warnings of a leak, and of noise that follows a column."""
    if scored.sample is None:
        return [], []
    rows, found = scored.sample.take(one_of_each_unit(scored.sample)), {}
    leaks = giveaways(rows.features, *rows.masses(method.noise), scored.names)
    # A caller's scores may miss what a column knows of the class, so only checks can judge columns then.
    if method.yes_no and scored.scale == "margin":
        found = dependence.steps_in_plateaus(rows.features, rows.scores, rows.labels)
    if method.yes_no and len(rows := scored.sample.take(scored.sample.sampled)):
        found |= dependence.errors_among_checks(rows.features, rows.labels, rows.answers, rows.stands_for)
    return leaks, [dependence.notice(found, scored.names)] if found else []
