"""Scoring every row in place. The scored pieces stay on the workers."""

from dataclasses import replace
from functools import partial
from operator import itemgetter

from corrpipe.analysis.scored import Change, Scored, screening_sample
from corrpipe.cluster.pieces import Piece
from corrpipe.cluster.split import Use
from corrpipe.cluster.table import Part
from corrpipe.cluster.training import Layout
from corrpipe.cluster.workers import Workers
from corrpipe.contracts import Scorer
from corrpipe.errors import Notice
from corrpipe.learning.model import mean_of
from corrpipe.rows import Rows
from corrpipe.tables.features.unreadable import merge_notices
from corrpipe.threads import bounded


def score(
    part: Part, layout: Layout, scorer: Scorer, screened: float, workers: Workers, change: Change = replace
) -> Scored:
    """`screened` is the share of the measured rows whose features are kept. `change` sees every scored
    piece."""
    done = list(workers.map(partial(_score, part, layout, scorer, screened, change), part.pieces.each))
    pieces, sample = list(workers.map(itemgetter(0), done)), workers.total(itemgetter(1), done)
    notices = merge_notices(workers.total(itemgetter(2), done))
    return Scored(pieces, layout.split.seed, workers, sample, layout.encoder.names, notices)


def _score(
    part: Part, layout: Layout, scorer: Scorer, screened: float, change: Change, piece: Piece
) -> tuple[Rows, Rows, list[Notice]]:
    """The scored rows with only the label, id and group columns, a sample with features, and warnings."""
    roles = part.roles
    rows, notices = layout.encode(part.read(piece, roles.features))
    with bounded(1):
        margins = mean_of([scorer]).margin(rows.features)
    rows = replace(rows, scores=margins, measured=part.is_test | (layout.uses(rows) == Use.MEASURED))
    rows = change(rows)
    named = [name for name in dict.fromkeys((roles.label, roles.id, roles.group)) if name in rows.columns]
    kept = replace(rows.without_columns(), columns=rows.columns[named].copy())
    return kept, screening_sample(rows, screened, layout.split.seed), notices
