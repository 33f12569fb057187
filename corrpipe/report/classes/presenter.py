"""The presenter of a run, an evaluation or an audit with more than two classes."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rich.console import Console
from rich.text import Text

from corrpipe.report import backtest, labellers, status, terminal
from corrpipe.report.classes import matrix, tables, wording
from corrpipe.report.formatting import Json, decimal, percent, span
from corrpipe.report.presenter import Presenter
from corrpipe.report.terminal import FEWEST_ROWS, wrapped


class ClassPresenter(Presenter):
    template = "classes.html"

    def headline(self) -> str:
        result = self.result
        sentences = [
            *status.unmet(result),
            wording.wrong_labels(result),
            *wording.confusions(result, most=1)[:1],
            wording.quality(result),
            f"The verdict is {result['verdict']}.",
            *wording.basis(result)[:1],
        ]
        return " ".join(filter(None, sentences))

    def print(self, console: Console, room: int) -> None:
        """The answers, their basis and the next command, with as much else as there is room for."""
        result = self.result
        first = wrapped(wording.wrong_labels(result), style="bold")
        rest = wrapped(wording.quality(result), style="bold")
        rest += wrapped(*backtest.sentences(result))
        rest += terminal.basis(result["verdict"], wording.basis(result))
        last = terminal.next_step(result)
        room -= len(first) + len(rest) + len(last)
        for most in range(wording.MOST_NAMED, 0, -1):
            confused = [line for each in wording.confusions(result, most) for line in wrapped(each)]
            if len(confused) <= room:
                break
        room -= len(confused)
        for aside in map(wrapped, (wording.worst_labeller(result), wording.odd_subgroups(result))):
            if len(aside) <= room:
                rest, room = rest + aside, room - len(aside)
        console.print(*first, *confused, *rest, *_table(result, room), *last, sep="\n", soft_wrap=True)

    def page(self) -> dict[str, Any]:
        result = self.result
        return {
            "say": wording,
            "tables": tables,
            "matrix": matrix.matrix_rows(result),
            "is_roomy": len(result["classes"]) <= matrix.MOST_WITH_INTERVALS,
            "agreement": labellers.agreement(result),
        }

    def tags(self) -> dict[str, str]:
        result = self.result
        tags = {"true mislabelled": _tag(result["noise"]["mislabelled"], percent)}
        for rows, part in (("test", result.get("test", {})), ("true", result)):
            for name in dict.fromkeys([result["measure"], "err"]):
                if figure := part.get("metrics", {}).get(name):
                    tags[f"{rows} {name.upper()}"] = _tag(figure, decimal)
        return tags


def _table(result: Json, room: int) -> list[Text]:
    """The first classes, in `room` lines with an empty line, the header and a count of the rest."""
    table, room = tables.classes_table(result, narrow=True), room - 2
    fits = len(table.rows) <= room
    if not fits and room <= FEWEST_ROWS:
        return []
    shown = replace(table, rows=table.rows if fits else table.rows[: room - 1])
    rest = [] if fits else [Text(f"({len(table.rows) - len(shown.rows)} more, in the report)")]
    return [Text(), *terminal.laid_out(shown), *rest, *[Text()] * (len(table.rows) < room)]


def _tag(figure: Json, spell: Callable[[float], str]) -> str:
    return span(figure, spell, between="–") if wording.is_open(figure) else spell(figure["value"])
