"""The most suspect rows, and the candidates for a review, gathered from the scored pieces."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from corrpipe.cluster.checked import Checked
from corrpipe.cluster.hashing import Purpose, uniform
from corrpipe.cluster.pieces import stacked
from corrpipe.cluster.row_scan import RowScan
from corrpipe.cluster.scoring import Scored, Scores
from corrpipe.cluster.table import Rows
from corrpipe.contracts import Floats, Ints
from corrpipe.inference.assessment import Assessment
from corrpipe.review.drawing import MOST_ROWS, Pool, entry_chances, pool_of
from corrpipe.runs.steps import MAX_SUSPECTS


@dataclass(frozen=True)
class Suspects:
    """The `most` worst rows, in the table's order, and the `margin`, `label` and `entered` of candidates."""

    worst: Rows
    suspicion: Floats
    most: int
    candidates: pd.DataFrame

    def capped(self) -> "Suspects":
        keep = np.sort(np.argsort(-self.suspicion, kind="stable")[: self.most])
        return Suspects(self.worst.take(keep), self.suspicion[keep], self.most, self.candidates)

    def __add__(self, other: "Suspects") -> "Suspects":
        suspicion, candidates = (
            np.append(self.suspicion, other.suspicion),
            stacked(self.candidates, other.candidates),
        )
        return Suspects(self.worst + other.worst, suspicion, self.most, candidates).capped()


def find_suspects(
    scores: Scores, assessment: Assessment, scan: RowScan, checked: Checked | None
) -> tuple[Suspects, Pool]:
    """In the pool of a partitioned table, a row's position is its `row`."""
    known, wrong, positives = np.empty(0, dtype=int), np.empty(0), scan.positives
    if checked is not None:
        known, wrong = checked.rows.numbers, (checked.checks.truth != checked.rows.labels).astype(float)
        positives -= int((checked.rows.labels == 1).sum())
    unchecked = positives, scan.rows - len(known)
    found = scores.workers.total(partial(_suspects, assessment, known, wrong, unchecked), scores.pieces)

    numbers = found.worst.numbers
    suspicion = np.where(np.isin(numbers, known), 0, found.suspicion)
    order = np.argsort(-suspicion, kind="stable")[: min(MOST_ROWS, np.count_nonzero(suspicion))]
    values, labels, entered = (found.candidates[name].to_numpy() for name in ("margin", "label", "entered"))
    candidates = found.candidates.index.to_numpy(), values, labels, entered
    return found, pool_of(assessment, candidates, numbers[order], suspicion[order], scan.rows)


def _suspects(
    assessment: Assessment, known: Ints, wrong: Floats, unchecked: tuple[int, int], piece: Scored
) -> Suspects:
    """`unchecked` counts the unchecked rows that are labelled positive, and then all of them."""
    numbers, labels = piece.rows.index.to_numpy(), piece.rows["label"].to_numpy()
    suspicion = assessment.suspicion(piece.rows["margin"].to_numpy(), labels)
    is_known = np.isin(numbers, known)
    suspicion[is_known] = wrong[np.isin(known, numbers)]
    entered = entry_chances(labels == 1, *unchecked)
    enters = ~is_known & (uniform(numbers, assessment.method.seed + len(known), Purpose.POOL) < entered)
    candidates = piece.rows[["margin", "label"]].assign(entered=entered)[enters]
    rows = Rows(piece.named, labels, piece.rows["truth"].to_numpy())
    return Suspects(rows, suspicion, MAX_SUSPECTS + len(known), candidates).capped()
