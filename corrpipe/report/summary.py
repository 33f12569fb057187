"""The summary that a run prints."""

from textwrap import TextWrapper

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from corrpipe.report import grids, wording
from corrpipe.report.formatting import Document

_WIDTH = 100
_COLOURS = {"given": "blue", "estimated": "cyan", "uncertain": "yellow", "verified": "green"}
_BASIS = {
    "given": "Taking what was supplied as given",
    "estimated": "If the clearest rows are certain and the noise ignores the features",
    "uncertain": "The noise is uncertain",
    "verified": "Going by the checked rows",
}


def headline(result: Document) -> str:
    """The result in two sentences, with what it rests on."""
    noise = wording.noise_found(result)
    joint = ":" if wording.is_uncertain(result) else ","
    answer = wording.comparison(result)[:1] or [wording.quality(result)]
    return f"{_BASIS[result['verdict']]}{joint} {noise[0].lower()}{noise[1:]} {answer[0]}".strip()


def print_summary(result: Document, console: Console) -> None:
    """Print the findings, the figures, the verdict and the next step. Warnings are the caller's to show."""

    def say(*sentences: str, style: str = "", bullet: str = "") -> None:
        text, width = " ".join(filter(None, sentences)), min(console.width, _WIDTH)
        wrapper = TextWrapper(width, bullet, " " * len(bullet), break_on_hyphens=False)
        for line in wrapper.wrap(text):
            console.print(Text(line, style))

    console.print()
    if test := grids.test_grid(result):
        _print_grid(console, test)
    if rivals := wording.comparison(result):
        say(rivals[0], style="bold")
        say(*rivals[1:])
        console.print()
    say(wording.noise_found(result), wording.prior_found(result))
    say(wording.quality(result))
    say(wording.checked(result))
    console.print()
    for grid in [grids.noise_grid(result), *grids.metric_grids(result)]:
        _print_grid(console, grid)
    say(wording.threshold(result))
    say(wording.correction(result))
    console.print()
    verdict = result["verdict"]
    say(f"Verdict: {verdict}", style=f"bold {_COLOURS[verdict]}")
    for sentence in [wording.MEANINGS[verdict], *result["reasons"]]:
        say(sentence, bullet="- ")
    if result["next_step"]:
        # Left to the terminal to wrap, so that a command in it can be copied.
        console.print(Text.assemble(("\nNext: ", "bold"), result["next_step"]), soft_wrap=True)


def _print_grid(console: Console, grid: grids.Grid) -> None:
    if not grid.rows:
        return
    table = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style=""
    )
    table.add_column(Text(grid.title, "bold"), overflow="fold")
    for name in grid.header[1:]:
        table.add_column(
            Text(name), justify="right", no_wrap=True, style="bold" if name == grid.answer else ""
        )
    for row in grid.rows:
        table.add_row(*map(Text, row))
    console.print(table)
    console.print()
