"""From the chances of the investigated rows to design weights, if they account for the whole table.

A row that was drawn with chance p represents 1/p − 1 rows that were not. If every row could be drawn, those
add up to the number of rows that were not drawn, but for luck.
"""

from dataclasses import dataclass, replace

import numpy as np

from corrpipe.analysis.reach import least_reached
from corrpipe.analysis.scored import Scored
from corrpipe.contracts import Floats, Mask
from corrpipe.errors import Notice
from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.inference.from_selection import Weighting
from corrpipe.rows import ScoredRows, Selection
from corrpipe.tables.names import counted

#: How far the chances may be from accounting for the table: in standard errors, which faults about one honest
#: table in 300; and as a share of the rows, for chances that were rounded to two digits.
MOST_DEVIATION, ROUNDING = 3.0, 0.02
#: The share of the table whose true label may be left open. Beyond it the intervals say little.
MOST_UNKNOWN = 0.25


@dataclass(frozen=True)
class Exploration:
    """How a table's answers represent its other rows, with the reason for any `doubt` that they do."""

    weighting: Weighting
    #: The rows that were certain to be investigated, and those that were picked but have no answer.
    alerts: Mask
    skipped: Mask
    doubt: Notice | None
    notices: tuple[Notice, ...]


def exploration_of(scored: Scored) -> Exploration:
    """The weighting by the chances, by any review sheets, or by both, each counting as much as it drew."""
    rows: ScoredRows = scored.pieces[0]
    selection = Selection.of(rows)
    own = _by_chances(scored, rows, selection)
    explored = 0 if own.doubt else int(own.weighting.sampled.sum())
    if scored.is_sampled and not selection.known.all() and not (explored and rows.checks.unsampled.any()):
        share = explored / (explored + rows.sampled.sum())
        pairs = zip(vars(own.weighting).values(), vars(_by_sheets(rows)).values(), strict=True)
        weighting = Weighting(*(share * one + (1 - share) * two for one, two in pairs))
        own = replace(own, weighting=weighting, doubt=None, notices=own.notices * bool(explored))
    if own.doubt is None and (share := own.weighting.unknown.mean()) > MOST_UNKNOWN:
        reason = f"Rows that were skipped, or could not be drawn, leave {share:.0%} of the table open."
        return replace(own, doubt=Notice("rows_skipped", reason), notices=())
    return own


def _by_sheets(rows: ScoredRows) -> Weighting:
    """The weighting of the review sheets, for which the investigated rows were known before."""
    checks = rows.checks
    unknown = ~rows.checked * np.maximum(checks.unsampled, checks.skipped[rows.sampled].mean())
    return Weighting(checks.design_weights * rows.checked, np.zeros(len(rows)), unknown)


def _by_chances(scored: Scored, rows: ScoredRows, selection: Selection) -> Exploration:
    """The weighting by the chances alone.

    A row with a chance counts as drawn, unless that implies a far larger table. The chances were then filled
    in for the other rows too, and only the alerts and the rows with an outcome count as drawn.
    """
    chances = selection.chances
    drawn, others = ~np.isnan(chances), np.nan_to_num(1 / chances - 1)
    is_filled = others.sum() > np.sum(~drawn) + _slack(others, np.sum(~drawn))
    if is_filled := is_filled and 2 * others[selection.known].sum() < others.sum():
        drawn &= selection.known | (chances == 1)
    others, skipped = others * drawn, drawn & ~rows.checked
    unplanned = rows.checked & ~drawn & (~rows.sampled | selection.known & rows.checked.all())
    alerts, rest = (chances == 1) | (unplanned & selection.known), ~drawn & ~unplanned
    doubt = _unaccounted(rows, others, rest, unplanned) or _unreached(scored, others, drawn, unplanned)
    if doubt is not None:
        weighting = Weighting(1.0 * rows.checked, np.zeros(len(rows)), 1.0 * ~rows.checked)
        return Exploration(weighting, alerts, skipped, doubt, ())
    weights = drawn + unplanned + others * rest.sum() / (others.sum() or 1)
    shortfall = is_filled * max(1 - others.sum() / max(rest.sum(), 1), 0)
    unknown = skipped * weights + shortfall * (rest & ~rows.checked)
    weighting = Weighting(weights * rows.checked, 1.0 * unplanned * rest.any(), unknown)
    notices = _notices(int(skipped.sum()), int((unplanned & selection.known).sum()), is_filled)
    return Exploration(weighting, alerts, skipped, None, notices)


def _slack(others: Floats, rest: float) -> float:
    """By how many rows the sum of `others` may miss the `rest`, by luck and rounding."""
    return float(MOST_DEVIATION * np.sqrt(others @ (others + 1)) + ROUNDING * rest)


def _unaccounted(rows: ScoredRows, others: Floats, rest: Mask, unplanned: Mask) -> Notice | None:
    """A warning if there are no chances, too few random rows, or chances that imply another table."""
    explored, left = int(np.sum((others > 0) & rows.checked)), int(rest.sum())
    gap, slack = others.sum() - left, _slack(others, left)
    sizes = f"The chances account for {len(rows) + gap:,.0f} rows, and there are {len(rows):,}."
    if np.isnan(Selection.of(rows).chances).all():
        reason = (
            "No row has a chance, so the investigated rows say nothing of the others. Investigate some at "
            "random, as `predict --explore` picks them, and name their column in noise.chance."
        )
    elif gap > slack + unplanned.sum():
        reason = (
            f"{sizes} Give all the rows that the draw was made from, with a blank label where a row was not "
            "investigated, and each chance as it was at the draw."
        )
    elif left and explored < FEWEST_SAMPLED:
        reason = (
            f"{explored} of the investigated rows were picked at random, and {FEWEST_SAMPLED} are needed to "
            "speak for the others. `predict --explore` picks them."
        )
    elif gap < -slack:
        reason = f"{sizes} Leave out the rows that could not be drawn, such as months with no exploration."
    else:
        return None
    return Notice("chances_incomplete", reason)


def _unreached(scored: Scored, others: Floats, drawn: Mask, unplanned: Mask) -> Notice | None:
    """A warning if the rows that were drawn at random miss a part of the table, such as a month."""
    rows, explored = scored.pieces[0], others > 0
    if explored.sum() < FEWEST_SAMPLED:
        return None
    weights, rounds = drawn + unplanned + others, explored.astype(np.int16)
    checks = replace(rows.checks, design_weights=weights, rounds=rounds, unsampled=drawn & ~explored)
    sample = None
    if scored.sample is not None and explored[scored.sample.positions].sum() >= FEWEST_SAMPLED:
        sample = replace(scored.sample, checks=checks.take(scored.sample.positions))
    if (name := least_reached(replace(scored, pieces=[replace(rows, checks=checks)], sample=sample))) is None:
        return None
    reason = (
        f"The rows with a chance below 1 differ from the uninvestigated ones in {name} by far more than a "
        "random sample would. Leave out the rows that could not be drawn, or correct the chances."
    )
    return Notice("chances_incomplete", reason)


def _notices(skipped: int, unplanned: int, is_filled: bool) -> tuple[Notice, ...]:
    messages = {
        "rows_skipped": skipped
        and f"Skipped, with a chance but no outcome: {counted(skipped, 'row')}. The intervals allow for any "
        "outcome there.",
        "outcomes_without_chance": unplanned
        and f"Taken as alerts, with an outcome but no chance: {counted(unplanned, 'row')}. The intervals "
        "also allow for their being tips, which the draw could have picked too.",
        "chances_for_all": is_filled
        and "Far more rows have a chance than can have been drawn, so a blank outcome with a chance below 1 "
        "counts as not drawn. Skipped rows then show only if too few outcomes came in. To mark them, leave "
        "the chance blank where a row was not drawn.",
    }
    return tuple(Notice(code, message) for code, message in messages.items() if message)
