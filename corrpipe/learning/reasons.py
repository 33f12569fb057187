"""The columns that most raised a row's score, for any backend, by sampled Shapley values.

A *walk* starts from a made-up baseline row, and turns it into the real row one column at a time, in a
random order. A column's value is the mean change in the margin at its step. The baseline rows come from
the model's profile of its training table, and every row takes the same walks, so a row's reasons do not
depend on the other rows that are scored with it. With more than two classes, the margin is that of the
predicted class against the rest.
"""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd

from corrpipe.contracts import Features, Floats
from corrpipe.learning.model import Predictor
from corrpipe.tables.features.columns import Column
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.features.profile import BINNED
from corrpipe.tables.names import shortened
from corrpipe.tables.values.cells import to_text
from corrpipe.tables.values.vectors import MOST_SHOWN, Vectors

#: Each order of the columns is also walked backward. More walks steady the lesser reasons, and cost in step.
WALKS = 12
#: Of all that raised a row's score, a reason must have this share.
LEAST_SHARE = 0.005
LONGEST_VALUE = 80


def reasons(model: Predictor, table: pd.DataFrame, count: int) -> pd.DataFrame:
    """For each row, the `count` columns that most raised its score, each written as `column = value`.

    The result's columns are `reason_1` to `reason_<count>`. The last are blank if fewer columns raised it.
    """
    shares, cells = contributions(model, table), model.encoder.pick(table)
    order = np.argsort(-shares, axis=1, kind="stable")[:, :count]
    least = 1e-9 + LEAST_SHARE * shares.clip(0).sum(axis=1, keepdims=True)
    found = np.full((len(table), count), None, dtype=object)
    for column in np.unique(order):
        rows, ranks = np.nonzero((order == column) & (shares[:, [column]] > least))
        encoding = model.encoder.encodings[column]
        name, texts = encoding.name, _texts(encoding, cells[column].iloc[rows])
        found[rows, ranks] = [
            f"{name} is blank" if text is None else f"{name} = {shortened(text, LONGEST_VALUE)}"
            for text in texts
        ]
    names = [f"reason_{rank + 1}" for rank in range(count)]
    return pd.DataFrame(found, table.index, names, dtype="str")


def _texts(encoding: Column, cells: pd.Series) -> list[str | None]:
    """Each cell as a reason shows it, or None if it is blank. A long list gives only its length."""
    if encoding.length <= MOST_SHOWN:
        return list(to_text(cells).to_pylist())
    return [f"[{length:,} numbers]" if length else None for length in Vectors.of(cells).lengths]


def contributions(model: Predictor, table: pd.DataFrame) -> Floats:
    """The Shapley values, rows by columns. They sum to a row's margin less the mean baseline margin."""
    encoder, luck = model.encoder, np.random.default_rng(0)
    cells, bounds = encoder.pick(table), [*encoder.starts, len(encoder.levels)]
    texts = {at for at, column in enumerate(encoder.encodings) if column.kind == "text"}

    @cache
    def without(blank: frozenset[int]) -> Features:
        """The table's features with these text columns emptied, since a text's baseline is the empty text."""
        return encoder.transform(
            table.assign(**{str(cells[at].name): "" for at in blank}) if blank else table
        )

    real, shares = without(frozenset()), np.zeros((len(table), len(cells)))
    explained = model.margins_to_explain(real)
    orders = [luck.permutation(len(cells)) for _ in range(WALKS // 2)]
    for walk, start in enumerate(_baseline_rows(encoder, luck)):
        blank, values = frozenset(texts), np.tile(start, (len(table), 1))

        def margins(blank: frozenset[int], values: Floats = values) -> Floats:
            features = without(blank)
            return explained(replace(features, values=np.hstack([values, features.values[:, bounds[-1] :]])))

        before = margins(blank)
        for at in orders[walk // 2][:: -1 if walk % 2 else 1]:
            values[:, bounds[at] : bounds[at + 1]] = real.values[:, bounds[at] : bounds[at + 1]]
            after = margins(blank := blank - {at})
            shares[:, at], before = shares[:, at] + (after - before) / WALKS, after
    return shares


def _baseline_rows(encoder: Encoder, luck: np.random.Generator) -> Floats:
    """One made-up row of features for each walk to start from.

    Down the rows, each feature takes evenly spaced quantiles of its training values, shuffled apart from
    the other features. A feature that the profile lacks is blank.
    """
    rows = np.full((WALKS, len(encoder.levels)), np.nan, np.float32)
    if (profile := encoder.profile) is None:
        return rows
    for position, edges, counts in zip(profile.positions, profile.edges, profile.counts, strict=True):
        tops = np.append(edges, edges[-1] + bool(encoder.levels[position]))
        middles = tops if encoder.levels[position] else (np.append(edges[0], edges) + tops) / 2
        shares = np.cumsum(counts[: BINNED.stop]) / counts[: BINNED.stop].sum()
        rows[:, position] = np.array([np.nan, 0, *middles])[
            shares.searchsorted((luck.permutation(WALKS) + 0.5) / WALKS)
        ]
    return np.where(np.array(encoder.levels) > 0, np.floor(rows), rows)
