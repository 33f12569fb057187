"""`corrpipe audit`."""

from enum import StrEnum
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from corrpipe.cli import terminal
from corrpipe.cli.options import AsJson, Details, Label, OutFolder, Set, TablePath
from corrpipe.cli.showing import show_run
from corrpipe.errors import InputError


class Sampling(StrEnum):
    simple = "simple"
    within_label = "within_label"


class WithBareRandom(TyperCommand):
    """Reads a `--random` that has no value as `--random simple`. Typer has no optional values."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_bare = [
            a == "--random" and b not in list(Sampling) for a, b in zip(args, [*args[1:], ""], strict=False)
        ]
        spelt = [
            f"--random={Sampling.simple}" if bare else each for each, bare in zip(args, is_bare, strict=True)
        ]
        return super().parse_args(ctx, spelt)


def audit(
    table: TablePath,
    label: Label,
    checked: Annotated[
        str | None, typer.Option(metavar="COL", help="The column of true labels, blank where unchecked.")
    ] = None,
    random: Annotated[
        Sampling | None,
        typer.Option(
            metavar="[within_label]",
            help="The checked rows were picked at random: from the table, or from the rows of each label.",
        ),
    ] = None,
    by: Annotated[
        list[str] | None,
        typer.Option(metavar="COL", help="Rank this column's values, such as systems. May be repeated."),
    ] = None,
    pair: Annotated[
        str | None,
        typer.Option(
            metavar="COL", help="The column that names an item which the subgroups share, or several: A,B."
        ),
    ] = None,
    rates_from: Annotated[
        str | None,
        typer.Option(metavar="RUN", help="Use the noise rates of an earlier run: latest, or its id."),
    ] = None,
    overrides: Set = None,
    out: OutFolder = None,
    as_json: AsJson = False,
    details: Details = False,
) -> None:
    """Find the true rate behind a judge's labels, with no model.

    The noise comes from checked rows (--checked, or --set data.verified=review.csv), from rates that you give
    (--set noise.rho_pos=0.1), from an earlier run (--rates-from), or from the agreement of several judges.
    """
    if random and checked is None:
        raise InputError("--random says how the rows of --checked were picked. Name that column too.")
    flags: dict[str, Any] = {"data.subgroups": by or None, "data.pair": pair, "noise.rates_from": rates_from}
    if checked is not None:
        how = random.value if random is Sampling.within_label else bool(random)
        flags["data.verified"] = {"column": checked, "random": how}
    progress = terminal.progress()
    with terminal.working():
        from corrpipe.commands.audit import audit_plan
        from corrpipe.commands.run import run_plan
        from corrpipe.spec.settings import parse_overrides

        plan = audit_plan(table, label, flags, parse_overrides(overrides or ()))
        outcome = run_plan(plan, out, progress)
    show_run(outcome, plan.settings, as_json, details)
