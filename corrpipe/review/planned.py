"""The width of interval that a draw was planned to give, for any number of its rows.

It comes from the pool alone. A width that followed the answers would tell the checker which of them had
overturned a label, and would be narrowest while no error had been found.
"""

from collections.abc import Callable, Sequence

import numpy as np

from corrpipe.inference.from_checks import FEWEST_SAMPLED
from corrpipe.review import allocation
from corrpipe.review.pool import Pool
from corrpipe.review.tickets import BILLION, Ticket
from corrpipe.review.widths import FORECASTS, half_widths
from corrpipe.tables.names import counted


def planned_width(
    pool: Pool, tickets: Sequence[Ticket], positive: str, of_test: bool
) -> Callable[[int], str]:
    """A function from the number of a sheet's rows that are answered to a sentence on the planned width.

    The sentence is empty unless the sheet's `tickets` are those of a random draw from this pool. It calls
    any positive class `positive`. `of_test` says that the pool holds test rows.
    """
    rows = max(ticket.size for ticket in tickets)
    drawn = {ticket.inclusion for ticket in tickets if ticket.size == rows and ticket.known == pool.checked}
    designs = (allocation.informative, allocation.both) if any(drawn) and rows <= len(pool.positions) else ()
    candidates = (design(pool, rows) for design in designs)
    inclusion = next(
        (each for each in candidates if drawn & set(np.rint(each * pool.entered * BILLION))), None
    )
    among = "the unlabelled rows" if pool.design == "two_samples" else "the test rows" * of_test
    figure = FORECASTS[pool.design].main.format(positive) + f" among {among}" * bool(among)

    def sentence(answers: int) -> str:
        if inclusion is None:
            return ""
        if rows + pool.sampled < FEWEST_SAMPLED:
            return f"It takes {FEWEST_SAMPLED} answers to verify a figure, and this sheet has fewer."
        widths: list[str] = []
        for each in (answers, len(tickets)):
            own = round(each * rows / len(tickets))
            if own and own + pool.sampled >= FEWEST_SAMPLED:
                width = half_widths(pool, inclusion * own / rows, own)[1]
                when = f"at {each:,}" if widths else f"points at {counted(each, 'answer')}"
                widths.append(f"±{100 * width:.1f} {when}")
        return f"Planned for {figure}: {', '.join(widths)}."

    return sentence
