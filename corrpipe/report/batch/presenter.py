"""The presenter of a monitored batch. Its summary fits one small screen."""

from typing import Any

from rich.console import Console
from rich.text import Text

from corrpipe.glossary import METRICS, RATES
from corrpipe.report import status, terminal
from corrpipe.report.batch import tables, wording
from corrpipe.report.presenter import Presenter
from corrpipe.report.terminal import wrapped

#: The figures that are followed from batch to batch.
TITLES = {"prior": RATES["prior"].title, **{name: METRICS[name].title for name in ("precision", "recall")}}


class BatchPresenter(Presenter):
    """A tracked batch's result may also have `batches`: all those of its model, as the store holds them."""

    template = "batch.html"

    def headline(self) -> str:
        result = self.result
        return " ".join([*status.unmet(result), *wording.answers(result), wording.assumption(result)])

    def print(self, console: Console, room: int) -> None:
        """The answers, as many of the moved columns as there is room for, the basis, and the next step."""
        result = self.result
        first, second = wording.answers(result)
        top = [*wrapped(first, style="bold"), *wrapped(second), Text()]
        reasons = terminal.basis(result["verdict"], wording.reasons(result))
        step = wrapped("Next:", result["next_step"].replace("`", ""))
        bottom = [Text(), *reasons, *wrapped(wording.assumption(result)), *step]
        most = min(room - len(top) - len(bottom), wording.MOST_MOVED)
        while most and len(wrapped(wording.moved(result, most))) > room - len(top) - len(bottom):
            most -= 1
        console.print(*top, *wrapped(wording.moved(result, most)), *bottom, sep="\n", soft_wrap=True)

    def page(self) -> dict[str, Any]:
        from corrpipe.report.batch.plots import batch_plots

        result, figures = self.result, wording.figures(self.result)
        batches = result.get("batches") or [{"name": "", "is_this": True, **figures}]
        return {
            "wording": wording,
            "figures": tables.figures_table(result),
            "moved": tables.moved_table(result),
            "batches": "batches" in result and tables.batches_table(batches),
            "plots": batch_plots(batches, result["batch"]["training"], TITLES),
        }

    def tags(self) -> dict[str, str]:
        return status.figure_tags(self.result)
