"""What a run keeps for `corrpipe clean`: each row's best label, and how to know its table again."""

import hashlib
import operator
from collections.abc import Mapping
from functools import reduce

import numpy as np

from corrpipe.contracts import Floats
from corrpipe.data.preparing import Prepared
from corrpipe.learning.findings import Findings
from corrpipe.review.cleaning import CleanLabels, tied
from corrpipe.review.routing import LABELLED
from corrpipe.spec.plan import Plan
from corrpipe.spec.reading import Reading
from corrpipe.spec.schema import Pipeline
from corrpipe.spec.settings import FRAME


def why_not_cleaned(config: Pipeline, reading: Reading, on_cluster: bool) -> str | None:
    """The rest of a sentence that starts with a run's name, if `clean` cannot serve that run."""
    if config.inject is not None:
        return "corrupted its labels on purpose (inject), so it says nothing of the table's. Run without it."
    if reading.label_kind == "confidence":
        return "read a table of known positives, which has no label to correct."
    if on_cluster:
        return (
            "was on a cluster, which keeps only the most suspect rows: see its suspects.csv. To clean the "
            "table, run without compute.dask."
        )
    if config.data.paths == [FRAME]:
        return (
            "was given a DataFrame, which cannot be read again. Save the table and run on that file, or join "
            "the run's inferred_labels.csv to the frame."
        )
    return None


def clean_labels(plan: Plan, prepared: Prepared, findings: Findings) -> CleanLabels | None:
    """The best label of each row of the table, or None if `clean` cannot serve this run."""
    if why_not_cleaned(plan.config, plan.reading, prepared.identity.total is not None):
        return None
    return gathered(prepared, findings.best_labels)


def gathered(prepared: Prepared, best: Mapping[str, tuple[Floats, Floats]]) -> CleanLabels:
    """The labels of all the table's sets of rows, with their checks.

    `best` has, by the name of a set, its rows' best labels and their probabilities. Any other keeps its own.
    """
    parts = []
    for name, each in prepared.sets.items():
        if not each.own_file:
            given = each.identity.given if each.rows.selection is None else each.rows.selection.outcomes
            found = best.get(name, (given, np.full(len(given), np.nan)))
            given = np.where(tied(each.rows) & (name == LABELLED), np.nan, given)
            parts.append(CleanLabels.of(each.identity.rows, given, each.rows.answers, *found))
    every = reduce(operator.add, [each for each in parts if len(each.rows)])
    is_sorted = (every.rows[1:] > every.rows[:-1]).all()
    return every if is_sorted else every.take(np.argsort(every.rows, kind="stable"))


def layout_of(prepared: Prepared) -> str:
    """A digest of the values of the table's rows, and of where in the table each row stands."""
    digest = hashlib.sha256()
    for each in prepared.sets.values():
        if not each.own_file:
            digest.update(each.identity.fingerprint.encode() + each.identity.rows.astype("<i8").tobytes())
    return digest.hexdigest()[:32]
