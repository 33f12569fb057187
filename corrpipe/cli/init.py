"""`corrpipe init`."""

import shlex
from pathlib import Path
from typing import Annotated

import typer

from corrpipe.cli import terminal
from corrpipe.cli.options import PIPELINE, Label, Set, TablePath


def init(
    table: TablePath,
    label: Label,
    noise: Annotated[
        str | None, typer.Option(metavar="NAME", help="The noise model. The default suits the label column.")
    ] = None,
    out: Annotated[Path, typer.Option(metavar="FILE", help="The file to write.")] = PIPELINE,
    overrides: Set = None,
) -> None:
    """Write a commented pipeline file for a table."""
    with terminal.working():
        from corrpipe.commands.init import write_first_pipeline
        from corrpipe.spec.settings import parse_overrides

        starter = write_first_pipeline(table, label, noise, out, parse_overrides(overrides or ()))
    command = "corrpipe run" if out == PIPELINE else f"corrpipe run {shlex.quote(str(out))}"
    terminal.warn_of(starter.notices)
    if starter.question is not None:
        terminal.warn(f"{out} needs one edit before it runs. {starter.question}")
    other = " (if the rows are not all positives, use soft)" * (starter.noise == "pconf")
    print(f"Wrote {out}, with noise: {starter.noise}{other}.", end=" ")
    first = "Check that this fits your labels" if starter.question is None else "Make that edit"
    print(f"{first}, and then: {command}")
