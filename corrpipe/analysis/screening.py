"""Looking through a sample's features for what would discredit the estimate of the noise."""

from corrpipe.analysis.scored import Scored, one_of_each_unit
from corrpipe.errors import Notice
from corrpipe.inference import dependence
from corrpipe.inference.method import Method


def screen(scored: Scored, method: Method) -> list[Notice]:
    """A caller's scores may miss what a column knows of the class, so only checks can judge columns then."""
    if scored.sample is None or not method.yes_no:
        return []
    found: dict[int, float] = {}
    if scored.scale == "margin":
        rows = scored.sample.take(one_of_each_unit(scored.sample))
        found |= dependence.from_labels(rows.features, rows.scores, rows.labels)
    if len(rows := scored.sample.take(scored.sample.sampled)):
        found |= dependence.from_checks(rows.features, rows.labels, rows.answers, rows.stands_for)
    return [dependence.notice(found, scored.names)] if found else []
