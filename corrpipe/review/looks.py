"""Second looks: drawing the checked rows whose answers are in doubt, to be checked again.

A checker who errs on 3% of the rows adds nearly 3 points to a prior of 5%. Almost all of those errors
overturn a right label, so a second look at every overturned label removes most of the bias.
"""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import numpy as np

from corrpipe.errors import InputError
from corrpipe.review.drawing import Draw
from corrpipe.review.identity import Identity
from corrpipe.review.rounds import Rounds, settled
from corrpipe.review.routing import RowSet, rounds_by_set
from corrpipe.review.sheets import Sheet
from corrpipe.rows import Rows
from corrpipe.tables.names import counted

#: The fewest rows that are mixed in with those in doubt, so that being asked again gives nothing away.
FEWEST_OTHERS = 10
#: A row's claim on another look, strongest first. The first two are in doubt.
TIED, OVERTURNED, CONFIRMED, LOOKED_AT_AGAIN = range(4)


def draw_again(
    sheets: Sequence[Sheet],
    names: Collection[str],
    identities: Mapping[str, Identity],
    rows: int | None,
    seed: int,
    drawn: Path | None = None,
    fill: bool = True,
) -> tuple[dict[str, Draw], str]:
    """By set, the rows to look at again, of the sheets with these `names`; and what to tell the user.

    `sheets` has every answer so far. A row is in doubt if its answers are tied, or its only answer differs
    from its label; a missing label counts as negative, or as the first class. Half as many other rows are
    shuffled in. At most `rows` are drawn, those in doubt first. With `fill`, others make up that number.
    """
    if rows is not None and rows < 1:
        raise InputError(f"Cannot review {rows} rows. Ask for at least 1.")
    by_set, claims = _rounds(sheets, identities, drawn), []
    for name, rounds in by_set.items():
        labels = rounds.labels_at_the_draw()
        asked = set().union(*(rounds.by_sheet.get(each, ()) for each in names))
        claims += [(_claim(rounds.looks[at], labels[at]), name, at) for at in sorted(asked)]
    if all(claim == LOOKED_AT_AGAIN for claim, *_ in claims):
        raise InputError("Every answered row of that sheet has had a second look, and none is in doubt.")
    doubted = sum(claim < CONFIRMED for claim, *_ in claims)
    wanted = doubted + max(doubted // 2, FEWEST_OTHERS)
    if rows is not None:
        wanted = rows if fill else min(rows, wanted)
    generator = np.random.default_rng([seed, 6, len(sheets)])
    order = np.lexsort((generator.random(len(claims)), np.array([claim for claim, *_ in claims])))
    chosen = [claims[at] for at in generator.permutation(order[:wanted])]
    draws = {
        name: Draw(np.array(own), None, len(rounds.looks), "")
        for name, rounds in by_set.items()
        if (own := [at for _, owner, at in chosen if owner == name])
    }
    left = f" That leaves out {counted(doubted - wanted, 'row')} in doubt." if wanted < doubted else ""
    return draws, (
        "They mix rows whose answer is in doubt with others. Have them checked without the earlier answers, "
        f"if possible by someone else.{left}"
    )


def overturned(
    sheets: Sequence[Sheet], identities: Mapping[str, Identity], drawn: Path | None = None
) -> list[tuple[str, int, int, int]]:
    """The set, position, label and settled answer of each labelled row whose answer is another."""
    found = []
    for name, rounds in _rounds(sheets, identities, drawn).items():
        labels = rounds.labels_at_the_draw()
        for at, looks in sorted(rounds.looks.items()):
            if abs(settled(looks) - labels[at].round()) >= 1:
                found.append((name, at, round(labels[at]), int(settled(looks))))
    return found


def _rounds(
    sheets: Sequence[Sheet], identities: Mapping[str, Identity], drawn: Path | None
) -> dict[str, Rounds]:
    sets = {name: RowSet(Rows.of(None, each.given), each) for name, each in identities.items()}
    return rounds_by_set(sheets, sets, drawn)


def _claim(looks: Sequence[float], label: float) -> int:
    if len(looks) > 1:
        return TIED if np.isnan(settled(looks)) else LOOKED_AT_AGAIN
    return CONFIRMED if looks[0] == np.nan_to_num(label).round() else OVERTURNED
