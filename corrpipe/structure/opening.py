"""The channel that a noise model asks for, before any score is known."""

import numpy as np

from corrpipe.inference.method import Method
from corrpipe.rows import Rows, stacked
from corrpipe.structure.chances import Chances
from corrpipe.structure.channel import Channel
from corrpipe.structure.crowd import Crowd
from corrpipe.structure.stratified import Stratified


def open_channel(method: Method, rows: Rows, test: Rows | None = None) -> Channel | None:
    """None where one mixture serves all rows. Of the test rows, only the conditions are read."""
    if rows.chances is not None:
        return Chances()
    if method.varying is None:
        return None
    if rows.votes is not None:
        return Crowd.of(method.varying, rows)
    if test is None:
        return Stratified.of(method.varying, rows.conditions, rows.labels)
    return Stratified.of(
        method.varying,
        stacked(rows.conditions, test.conditions),
        np.append(rows.labels, test.labels * np.nan),
    )
