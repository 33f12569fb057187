"""The rows of a backtest's earlier windows, from the table and the checks that were read for its last."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from corrpipe.data.preparing import Prepared, answered, arranged, roles_of
from corrpipe.data.windows import Backtest, Span
from corrpipe.errors import InputError
from corrpipe.review.routing import LABELLED, UNLABELLED, RowSet
from corrpipe.rows import Checks
from corrpipe.spec.plan import Plan


def earlier_window(plan: Plan, last: Prepared, backtest: Backtest, span: Span) -> Prepared:
    """The rows of a run that tests on this window. No champion is scored: it may have learned from them."""
    settings, source = backtest.window(span, plan.settings.amended({"require": None}))
    prepared = arranged(settings, source, plan.reading, roles_of(source, settings, plan.reading))
    if backtest.sheets and last.vocabulary.in_messages != prepared.vocabulary.in_messages:
        raise InputError("The rows before it lack a class that the review sheets have.")
    if not any("ticket" in sheet.frame for sheet in backtest.sheets):
        return answered(prepared, settings, source, backtest.sheets)
    sets = {name: _with_checks_of(last.sets, each) for name, each in prepared.sets.items()}
    return replace(prepared, sets=sets)


def _with_checks_of(last: Mapping[str, RowSet], own: RowSet) -> RowSet:
    """A window's rows, with the checks that they have among the last window's training rows.

    A random sample of all those rows is also one of any part of them, with the same design weights.
    """
    labelled, unlabelled = last[LABELLED], last[UNLABELLED]
    places = pd.Index(np.append(labelled.identity.rows, unlabelled.identity.rows)).get_indexer(
        own.identity.rows
    )
    checks = (labelled.rows.checks + unlabelled.rows.checks + Checks.none(1)).take(places)
    was_overwritten = labelled.rows.labels != labelled.identity.given
    restored = pd.Series(labelled.rows.labels, labelled.identity.rows)[was_overwritten].reindex(
        own.identity.rows
    )
    labels = np.where(restored.isna(), own.rows.labels, restored)
    return replace(own, rows=replace(own.rows, labels=labels, checks=checks))
