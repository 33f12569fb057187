"""The presenter of a yes/no result with a model, or with scores that were evaluated."""

from textwrap import TextWrapper
from typing import Any

from rich.console import Console
from rich.text import Text

from corrpipe.report import backtest, gaps, status, text_tables, wording
from corrpipe.report.presenter import Presenter
from corrpipe.report.structure import asides, structure_tables
from corrpipe.report.terminal import COLOURS, print_table

_BASIS = {
    "given": "Taking what was supplied as given",
    "estimated": "If the clearest rows are certain and the noise ignores the features",
    "verified": "Going by the checked rows",
}


class RunPresenter(Presenter):
    template = "run.html"

    def headline(self) -> str:
        result = self.result
        noise = wording.noise_found(result)
        if not wording.is_uncertain(result):
            by_votes = wording.has_votes(result) and result["verdict"] == "estimated"
            basis = "If the labellers err independently" if by_votes else _BASIS[result["verdict"]]
            noise = f"{basis}, {noise[0].lower()}{noise[1:]}"
        finding = wording.comparison(result)[:1] or [wording.quality(result), wording.test_verdict(result)]
        caution = status.baseline(result) if status.is_no_better(result) else ""
        return " ".join(
            filter(None, [*status.unmet(result), status.champion(result), noise, *finding, caution])
        )

    def print(self, console: Console, room: int) -> None:
        """The findings, every figure, the verdict and the next step, however many lines that takes."""
        result = self.result

        def say(*sentences: str, style: str = "", bullet: str = "") -> None:
            text, width = " ".join(filter(None, sentences)), min(console.width, 100)
            wrapper = TextWrapper(width, bullet, " " * len(bullet), break_on_hyphens=False)
            for line in wrapper.wrap(text):
                console.print(Text(line, style))

        console.print()
        if test := text_tables.test_table(result):
            print_table(console, test)
        if compared := wording.comparison(result):
            say(compared[0], style="bold")
            say(*compared[1:])
            console.print()
        say(wording.noise_found(result), wording.prior_found(result))
        say(wording.quality(result), status.baseline(result))
        say(*backtest.sentences(result))
        say(status.champion(result), style="bold")
        say(wording.checked(result))
        console.print()
        noise, metrics = text_tables.noise_table(result), text_tables.metric_tables(result)
        for table in [noise, *structure_tables(result), *metrics]:
            print_table(console, table)
        say(*wording.subgroups(result), *asides(result))
        say(wording.threshold(result))
        say(wording.correction(result))
        console.print()
        verdict = result["verdict"]
        say(f"Verdict: {verdict}", style=f"bold {COLOURS[verdict]}")
        for sentence in [wording.meaning(result), *result["reasons"], wording.test_verdict(result)]:
            say(sentence, bullet="- ")
        if result["next_step"]:
            # Left to the terminal to wrap, so that a command in it can be copied.
            console.print(Text.assemble(("\nNext: ", "bold"), result["next_step"]), soft_wrap=True)
        console.print()

    def page(self) -> dict[str, Any]:
        from corrpipe.report.plots import run_plots

        result = self.result
        return {
            "say": wording,
            "asides": asides(result),
            "test": text_tables.test_table(result),
            "tables": [
                *text_tables.metric_tables(result),
                text_tables.noise_table(result),
                *structure_tables(result),
            ],
            "gaps_table": gaps.gaps_table(result),
            "plots": run_plots(result),
        }

    def tags(self) -> dict[str, str]:
        return status.figure_tags(self.result)
