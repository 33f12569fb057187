"""The warnings that `predict` gives of columns that have moved far, as they apply to a monitored batch."""

from dataclasses import replace

from corrpipe.monitoring import messages
from corrpipe.monitoring.tally import BatchTally
from corrpipe.result import Result
from corrpipe.tables.features.encoder import Encoder

#: The warnings that more often come of a faulty export than of a change in the population.
FAULTS = ("blank_columns", "rescaled_columns")


def with_drift_warnings(result: Result, encoder: Encoder, tally: BatchTally) -> Result:
    """The result with those warnings, except where a new share of positives explains a move and the batch.

    Both readings take the columns to be right, so a likely fault in one becomes the next step.
    """
    is_open = result.verdict == "uncertain"
    moves = () if is_open or result.batch is None else result.batch.moved or ()
    drift = encoder.drift(tally.census, tally.notices, [each.column for each in moves if each.explained])
    is_faulty = is_open and any(each.code in FAULTS for each in drift)
    step = messages.RULE_OUT_A_FAULT if is_faulty else result.next_step
    return replace(result, warnings=(*result.warnings, *drift), next_step=step)
