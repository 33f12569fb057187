"""Tables of the true class against the label or the prediction, in every replicate of the bootstrap."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from corrpipe.classes.estimate import ClassTables, Unseen
from corrpipe.contracts import Floats, Ints
from corrpipe.maths.bootstrap import BLOCKS, block_weights
from corrpipe.maths.mixture import ratio
from corrpipe.rows import ScoredRows


def one_hot(codes: Floats | Ints, count: int) -> Floats:
    """Rows by classes, with a 1 at each row's code. A row of NaN has none."""
    return np.asarray(codes[:, None] == np.arange(count), dtype=float)


def crossed(classes: Floats, columns: Floats | Ints, weight: Floats, blocks: Ints, seed: int) -> Floats:
    """The sum of `weight` times `classes`, which is rows by classes, as [replicate, class, column]."""
    rows, count = classes.shape
    places = blocks.astype(np.intp) * count + np.nan_to_num(columns).astype(np.intp)
    by_block = sparse.csc_matrix((weight, places, np.arange(rows + 1)), (BLOCKS * count, rows)) @ classes
    sums = block_weights(seed)[:, :BLOCKS] @ by_block.reshape(BLOCKS, -1)
    return np.asarray(sums.reshape(-1, count, count).transpose(0, 2, 1))


def as_shares(table: Floats) -> Floats:
    """The table with each replicate scaled to sum to 1."""
    return ratio(table, table.sum(axis=(1, 2), keepdims=True))


def both_tables(
    table: Callable[[Floats | Ints], tuple[Floats, Unseen | None]], labels: Floats, predictions: Ints | None
) -> ClassTables:
    """The `ClassTables` that a function of the columns makes of the labels, and of any predictions."""
    labelled, unseen_labelled = table(labels)
    predicted, unseen_predicted = (None, None) if predictions is None else table(predictions)
    return ClassTables(labelled, predicted, unseen_labelled, unseen_predicted)


def tables_if(
    classes: Floats,
    rows: ScoredRows,
    predictions: Ints | None,
    weight: Floats,
    seed: int,
    unseen: Unseen | None = None,
) -> ClassTables:
    """The tables of rows with this `weight`, if `classes` were their true ones, as rows by classes."""
    return both_tables(
        lambda columns: (as_shares(crossed(classes, columns, weight, rows.blocks, seed)), unseen),
        rows.labels,
        predictions,
    )
