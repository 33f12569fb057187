"""The structure that a noise model asks for, before any score is known."""

import numpy as np

from corrpipe.inference.method import Method
from corrpipe.per_row import stacked
from corrpipe.rows import Rows
from corrpipe.structure.base import Structure
from corrpipe.structure.crowd import Crowd
from corrpipe.structure.soft import SoftLabels
from corrpipe.structure.stratified import Stratified


def open_structure(method: Method, rows: Rows, test: Rows | None = None) -> Structure | None:
    """The structure of these rows' labels, or None if they are plain labels that all share one noise.

    Of the test rows only the conditions are read, so that each of them has a stratum.
    """
    if rows.soft_labels is not None:
        return SoftLabels()
    if method.varying is None:
        return None
    if rows.votes is not None:
        return Crowd(method.varying, rows)
    conditions, labels = rows.conditions, rows.labels
    if test is not None:
        conditions, labels = stacked(conditions, test.conditions), np.append(labels, test.labels * np.nan)
    return Stratified.of(method.varying, conditions, labels)
