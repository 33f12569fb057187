"""The presenter of a yes/no result with no model. Its summary fits one small screen."""

from collections.abc import Sequence
from typing import Any

from rich.console import Console
from rich.text import Text

from corrpipe.report import audit, gaps, labellers, status, terminal, text_tables, wording
from corrpipe.report.formatting import Json
from corrpipe.report.presenter import Presenter
from corrpipe.report.structure import periods_table
from corrpipe.report.terminal import FEWEST_ROWS, WIDTH, wrapped
from corrpipe.tables.names import shortened

#: The page lists the best and the worst of more labellers than this.
MOST_LABELLERS = 50


class AuditPresenter(Presenter):
    template = "audit.html"

    def headline(self) -> str:
        return " ".join([*status.unmet(self.result), audit.rate(self.result), *audit.basis(self.result)[:1]])

    def print(self, console: Console, room: int) -> None:
        """The answer and its basis, as much of each table as there is room for, and the next command."""
        result = self.result
        top = wrapped(audit.rate(result), style="bold") + terminal.basis(
            result["verdict"], audit.basis(result)
        )
        bottom = wrapped(gaps.more_checks(result)) + terminal.next_step(result)
        console.print(
            *top, *_tables(result, room - len(top) - len(bottom)), *bottom, sep="\n", soft_wrap=True
        )

    def page(self) -> dict[str, Any]:
        from corrpipe.report.plots import audit_plots

        result = self.result
        return {
            "audit": audit,
            "gaps": gaps,
            "tracks": _tracks,
            "rankings": gaps.rankings(result),
            "labellers": audit.has_rates(result) and labellers.labellers_table(result, MOST_LABELLERS),
            "agreement": labellers.agreement(result),
            "periods": "periods" in result and periods_table(result),
            "plots": audit_plots(result),
            "rates": text_tables.noise_table(result),
            # Only votes can make one label more suspect than another like it.
            "shows_suspects": wording.has_votes(result),
        }

    def tags(self) -> dict[str, str]:
        return status.figure_tags(self.result)


def _tables(result: Json, room: int) -> list[Text]:
    """The rankings and then the labellers, in `room` lines. What has no room is left to the report.

    The first ranking comes before all else, and then the best and the worst labeller.
    """
    count = len(result["noise_by"]) if audit.has_rates(result) else 0
    kept = 2 + min(count, 2) if count else 0
    lines: list[Text] = []
    columns = list(gaps.rankings(result))
    for at, column in enumerate(columns):
        table = audit.ranking_table(result, column, narrow=True)
        note = wrapped(gaps.top_gap(result, column)) + wrapped(audit.caution(result) * (at == 0))
        left = room - len(lines) - len(note) - 2
        if min(len(table.rows), FEWEST_ROWS) <= left - kept * bool(at):
            most = max((left - kept) // (len(columns) - at), FEWEST_ROWS)
            lines += [Text(), *terminal.laid_out(terminal.cut(table, most)), *note]
        elif len(lines) < room:
            names = shortened(", ".join(columns[at:]), WIDTH // 2)
            lines += wrapped(f"The report also ranks by {names}.")
            break
    if count and (left := room - len(lines) - 2) >= min(count, 2):
        note = wrapped(labellers.agreement(result)) if left > count else []
        lines += [
            Text(),
            *terminal.laid_out(labellers.labellers_table(result, left - len(note), narrow=True)),
            *note,
        ]
    return lines + [Text()] * (len(lines) < room)


def _tracks(figures: Sequence[Json | None], whole: Json) -> list[dict[str, float]]:
    """Where to draw the parts of each subgroup's prior, in percent of an axis that spans them all."""

    def parts(figure: Json) -> dict[str, float]:
        is_unknown = audit.is_unknown(figure, whole)
        hidden = ["value"] * (figure["source"] == "uncertain") + ["low", "high"] * is_unknown
        names = ("value", "low", "high", "observed")
        return {name: figure[name] for name in names if name in figure and name not in hidden}

    drawn = [parts(figure) if figure else {} for figure in figures]
    values = [value for each in drawn for value in each.values()]
    least, width = min(values, default=0), max(values, default=0) - min(values, default=0) or 1
    return [{name: round(100 * (value - least) / width, 1) for name, value in each.items()} for each in drawn]
