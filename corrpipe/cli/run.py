"""The tracked commands: `run` and `evaluate`."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from corrpipe.cli import terminal
from corrpipe.cli.options import PIPELINE, AsJson, Label, OutFolder, Set, TablePath

if TYPE_CHECKING:
    from corrpipe.result import Result
    from corrpipe.runs.steps import Outcome
    from corrpipe.spec.settings import Settings


def run(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The pipeline file.")] = PIPELINE,
    overrides: Set = None,
    out: OutFolder = None,
    as_json: AsJson = False,
) -> None:
    """Train and track the model that a pipeline file describes."""
    progress = terminal.progress()
    from corrpipe.spec.settings import load_settings, parse_overrides

    settings = load_settings(file, parse_overrides(overrides or ()))
    if settings.config.sweep is not None:
        _sweep(settings, out, as_json, progress)
        return
    with terminal.working():
        from corrpipe.commands.run import run_plan
        from corrpipe.spec.plan import make_plan

        outcome = run_plan(make_plan(settings), out, progress)
    show(outcome, settings, as_json)


class WithSeveralScores(TyperCommand):
    """Reads `TABLE --score A B` as `TABLE --score A --score B`. In Typer, an option takes one value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        spelt: list[str] = []
        for each in args:
            # If the table does not come first, this may be the table.
            is_score = spelt[-2:-1] == ["--score"] and not (each.startswith("-") or args[0].startswith("-"))
            spelt += ["--score", each] if is_score else [each]
        return super().parse_args(ctx, spelt)


def evaluate(
    table: TablePath,
    label: Label,
    scores: Annotated[
        list[str] | None,
        typer.Option(
            "--score",
            metavar="COL",
            help="The column of scores, or two to compare. For more classes: one for each, or 'p_*'.",
        ),
    ] = None,
    models: Annotated[
        list[str] | None,
        typer.Option(
            "--model",
            metavar="URI",
            help="Any MLflow model, in place of a --score. MLflow runs its code: name one that you trust.",
        ),
    ] = None,
    out_of_fold: Annotated[
        bool, typer.Option("--out-of-fold", help="The scores are cross-validated probabilities of the label.")
    ] = False,
    noise: Annotated[str, typer.Option(metavar="NAME", help="The noise model.")] = "ccn",
    threshold: Annotated[
        float | None, typer.Option(metavar="T", help="Judge the scores at this threshold, not at the best.")
    ] = None,
    overrides: Set = None,
    out: OutFolder = None,
    as_json: AsJson = False,
) -> None:
    """Find how good any model's scores really are.

    The noise comes from rates that you give (--set noise.rho_pos=0.1), from checked rows
    (--set data.verified=review.csv), from scores that are --out-of-fold, or from a reference model on
    the table's other columns.
    """
    progress = terminal.progress()
    with terminal.working():
        from corrpipe.commands.evaluate import evaluation_plan
        from corrpipe.commands.run import run_plan
        from corrpipe.spec.document import parse_value
        from corrpipe.spec.settings import parse_overrides

        changes = parse_overrides(overrides or ())
        plan = evaluation_plan(
            table,
            label,
            scores or (),
            models or (),
            parse_value(noise, "--noise"),
            threshold,
            changes,
            out_of_fold,
        )
        outcome = run_plan(plan, out, progress)
    show(outcome, plan.settings, as_json)


def _sweep(settings: "Settings", out: Path | None, as_json: bool, progress: Callable[[str], None]) -> None:
    from corrpipe.report.summary import print_sweep
    from corrpipe.spec.settings import project_option

    with terminal.working():
        from corrpipe.sweeps import run_sweep

        sweep = run_sweep(settings, out=out, progress=progress)
    terminal.warn_of(notice for notice in sweep.best.warnings if notice.code != "requirement_failed")
    if as_json:
        terminal.print_json(sweep.to_dict())
    else:
        print_sweep(sweep.to_dict(), terminal.out_console(), project_option(settings))
    exit_if_unmet(sweep.unmet)


def show(outcome: "Outcome", settings: "Settings", as_json: bool) -> None:
    from corrpipe.spec.settings import project_option
    from corrpipe.tables.names import counted

    result = outcome.result
    project = project_option(settings)
    places = [f"Run {result.run_id}. See it in MLflow with: corrpipe ui{project}"]
    if outcome.folder is not None:
        places.append(f"Report: {terminal.short_path(outcome.folder / 'report.html')}")
    if outcome.clean is not None and (changed := outcome.clean.changed):
        command = f"corrpipe clean {result.run_id!s:.8}{project} --out clean.csv"
        places.append(f"Correct {counted(changed, 'label')} with: {command}")
    if outcome.registered is not None:
        places.append(f"Registered as {outcome.registered}")
    print_result(result, places, as_json)
    exit_if_unmet(outcome.unmet, can_register=any(result.metrics.values()))


def print_result(result: "Result", places: Sequence[str], as_json: bool) -> None:
    """The warnings, the summary or the JSON, and then the lines that say where the rest is."""
    from corrpipe.report.summary import print_summary

    terminal.warn_of(notice for notice in result.warnings if notice.code != "requirement_failed")
    if as_json:
        terminal.print_json(result.to_dict())
        terminal.say("\n".join(places))
    else:
        print_summary(result.to_dict(), terminal.out_console(), len(places))
        print(*places, sep="\n", flush=True)


def exit_if_unmet(unmet: Sequence[str], can_register: bool = True) -> None:
    if unmet:
        aside = ", and nothing was registered" * can_register
        terminal.say(f"Requirement failed: {'; '.join(unmet)}. The run is tracked{aside}.")
        raise typer.Exit(3)
