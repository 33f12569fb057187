"""`corrpipe.audit`: the true share of positives behind some labels, with no model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from corrpipe.contracts import NoiseModel, VaryingNoise
from corrpipe.contracts.arguments import AtRandom, Column, Label, Seed, Spec, Table, Verified
from corrpipe.errors import InputError, warn
from corrpipe.learning.inputs import classes_in, read_inputs, seed_of
from corrpipe.learning.learners import learner_for
from corrpipe.learning.provenance import stamped
from corrpipe.learning.recipe import NO_BACKEND, make_recipe
from corrpipe.learning.reviewing import Reviewable, Reviews, Showing
from corrpipe.registry import Registry
from corrpipe.result import Result
from corrpipe.tables.labels.distinct import key_of
from corrpipe.tables.matrices import as_frame
from corrpipe.tables.names import listed, match_columns
from corrpipe.tables.values.cells import distinct_values

#: Only an audit takes the first of each pair as positive. A classifier may be meant to find the failures.
VERDICT_WORDS = (("pass", "fail"), ("passed", "failed"), ("correct", "incorrect"), ("correct", "wrong"))


@dataclass(frozen=True)
class Audit(Result, Reviews):
    """The `Result` of `audit`, which can also draw rows to check."""

    _table: Reviewable = field(kw_only=True, repr=False, compare=False)


def audit(
    labels: Column | Table,
    noise: Spec[NoiseModel | VaryingNoise] | None = None,
    *,
    verified: Verified | None = None,
    verified_at_random: AtRandom = False,
    subgroups: Table | None = None,
    pair: Column | Table | None = None,
    groups: Column | None = None,
    sample_weight: Column | None = None,
    truth: Column | None = None,
    positive: Label | None = None,
    classes: Literal["all"] | Sequence[Label] | None = None,
    plugins: Sequence[str | Path] = (),
    threads: int | None = None,
    random_state: Seed = 0,
) -> Audit:
    """Estimate the true share of positives behind labels that are partly wrong. No model is trained.

    The noise comes from the first of these that settles it: `verified` rows, the rates in `noise`, or the
    agreement of several labellers. With none of them the verdict is "uncertain", and the result's `review`
    draws rows to check.

    Parameters
    ----------
    labels : array-like of shape (n_rows,) or (n_rows, n_labellers)
        One judge's labels, or a column for each of several, with NaN for no vote.
    noise : str, dict, NoiseModel or VaryingNoise, default=None
        How the labels went wrong, with any rates that are known: ``{"name": "ccn", "rho_pos": 0.1}``. By
        default "ccn" for one column of labels, and "labellers" for several.
    verified : DataFrame, list of DataFrame or array-like of shape (n_rows,), default=None
        Checked rows: a filled-in review sheet, a list of them, or a true label or a blank for each row.
    verified_at_random : bool or "within_label", default=False
        Whether the checked rows that no review drew are a simple random sample: of the table, or of the rows
        of each label. If not, they verify nothing.
    subgroups : table of shape (n_rows, n_columns), default=None
        Columns, such as the system that was judged, for each of whose values the figures are also given.
        A column that the noise model reads, as in ``{"name": "ccn", "by": "site"}``, goes here too.
        So does the `chance` of "selected", which makes no subgroups.
    pair : array-like of shape (n_rows,) or (n_rows, n_columns), default=None
        Rows that agree in it are one item, such as a question, under different subgroups. The
        differences between subgroups are then paired, and each item is a group.
    groups : array-like of shape (n_rows,), default=None
        Marks rows that are not independent, such as those of one customer. The intervals allow for that.
    sample_weight : array-like of shape (n_rows,), default=None
        How many of the population each row represents. Its scale does not matter.
    truth : array-like of shape (n_rows,), default=None
        The true labels, for an experiment. They are only scored against, and never learned from.
    positive : label or list of labels, default=None
        The positive label. Familiar spellings such as 1, True, "yes" and "pass" need none.
    classes : "all" or list of labels, default=None
        The classes, if there are more than two. They are found without this, unless the labels may be a
        yes/no pair with a stray value, as −1, 0 and 1 may. A list also sets their order.
    plugins : sequence of str or Path, default=()
        Local plugin files.
    threads : int, default=None
        The most threads to use. By default, the cores that the process may use.
    random_state : int, RandomState or None, default=0
        The seed of the intervals, and of the rows that `review` draws.

    Returns
    -------
    Result
        ``noise["prior"]`` is the true share of positives, with the labels' own as its `observed`. Every one
        of `metrics` is None. The result has a method ``review(rows=300)``, which draws rows to check.
        With more than two classes, each one's true share is its `prior` in ``classes``.

    Raises
    ------
    InputError
        If an argument cannot be used. The message gives the cause and the fix.

    Warns
    -----
    CorrpipeWarning
        For each of the result's `warnings`.

    Examples
    --------
    A lenient judge passes 73% of some answers, of which 60% are truly right. 300 checks show that.

    >>> import numpy as np
    >>> from corrpipe import audit
    >>> rng = np.random.default_rng(0)
    >>> truth = rng.random(5_000) < 0.6
    >>> judge = truth | (rng.random(5_000) < 0.3)
    >>> sheet = audit(judge).review(rows=300)
    >>> sheet["verified"] = truth[sheet["row"]]
    >>> result = audit(judge, verified=sheet)
    >>> rate = result.noise["prior"]
    >>> result.verdict, round(rate.observed, 2), rate.low < 0.6 < rate.high < 0.7
    ('verified', 0.73, True)
    """
    table = _as_table(labels)
    has_votes = len(table.columns) > 1
    recipe = make_recipe(
        Registry(plugins),
        noise=_named(noise, "labellers" if has_votes else "ccn"),
        backend=NO_BACKEND.name,
        seed=seed_of(random_state),
        threads=threads,
    )
    sources = list(recipe.method.columns)
    if sources and not isinstance(subgroups := as_frame(subgroups), pd.DataFrame):
        raise InputError(f"The noise model reads {listed(sources)}. Give a DataFrame with it as `subgroups`.")
    given = table if has_votes or recipe.label_kind == "votes" else table.iloc[:, 0]
    positive = passing_label(table) if positive is None and classes is None else positive
    inputs = read_inputs(
        subgroups if sources else None,
        given,
        recipe,
        positive,
        classes=classes_in(given, recipe, positive) if classes is None else classes,
        groups=groups,
        truth=truth,
        verified=verified,
        verified_at_random=verified_at_random,
        weights=sample_weight,
        subgroups=subgroups if recipe.noise.instance.chance is None else _without(subgroups, sources),
        pair=pair,
    )
    learner = learner_for(inputs.vocabulary)
    found = learner.finish(learner.train(inputs.rows, recipe), recipe, unlabelled=inputs.unlabelled.rows)
    notices = tuple(dict.fromkeys([*inputs.notices, *found.result.warnings]))
    result = replace(
        stamped(found.result, recipe, inputs.identity.fingerprint),
        params={**recipe.specs, "seed": recipe.seed},
        warnings=notices,
        positive_label=inputs.vocabulary.positive_label,
    )
    warn(notices)
    showing = Showing.of(None, (), labels, truth)
    return Audit(**vars(result), _table=Reviewable.of(inputs, found, recipe.seed, showing))


def _without(subgroups: Any, names: Sequence[str]) -> pd.DataFrame | None:
    """The table of subgroups without these columns, or None if it has no others."""
    others = subgroups.drop(columns=list(match_columns(names, list(subgroups)).values()))
    return None if others.columns.empty else others


def passing_label(labels: pd.DataFrame) -> str | None:
    """The positive label, if these columns hold a judge's usual words, such as "pass" and "fail"."""
    texts = (column for _, column in labels.items() if column.dtype.kind == "O")
    found = {key_of(value) for column in texts for value in distinct_values(column)[1]}
    return next((yes for yes, no in VERDICT_WORDS if {yes, no} <= found), None)


def _as_table(labels: Column | Table) -> pd.DataFrame:
    """The labels as rows by labellers, of which there may be just one."""
    with suppress(ValueError):
        if not (table := pd.DataFrame(as_frame(labels))).empty:
            return table
    raise InputError("Give the labels as one column, or as a table with a column for each labeller.")


def _named(noise: object, name: str) -> object:
    """The noise model as it was given, with this name if it has none."""
    return {"name": name, **(noise or {})} if noise is None or isinstance(noise, Mapping) else noise
