"""The tracked commands: `run` and `evaluate`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

from corrpipe.cli import terminal
from corrpipe.cli.options import PIPELINE, AsJson, Details, Label, OutFolder, Set, TablePath
from corrpipe.cli.showing import exit_if_unmet, report_line, show, show_run

if TYPE_CHECKING:
    from corrpipe.spec.settings import Settings


def run(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The pipeline file.")] = PIPELINE,
    overrides: Set = None,
    out: OutFolder = None,
    as_json: AsJson = False,
    details: Details = False,
) -> None:
    """Train and track the model that a pipeline file describes."""
    progress = terminal.progress()
    from corrpipe.spec.settings import load_settings, parse_overrides

    settings = load_settings(file, parse_overrides(overrides or ()))
    if settings.config.sweep is not None:
        _sweep(settings, out, as_json, details, progress)
        return
    with terminal.working():
        from corrpipe.commands.run import run_pipeline

        outcome = run_pipeline(settings, out, progress)
    show_run(outcome, settings, as_json, details)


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
    details: Details = False,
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
    show_run(outcome, plan.settings, as_json, details)


def _sweep(
    settings: "Settings", out: Path | None, as_json: bool, details: bool, progress: Callable[[str], None]
) -> None:
    with terminal.working():
        from corrpipe.report.sweep_presenter import SweepPresenter
        from corrpipe.runs.surroundings import surroundings_of
        from corrpipe.sweeps import run_sweep
        from corrpipe.sweeps.summary import SWEEP_PAGE

        sweep = run_sweep(settings, out=out, progress=progress)
    document = sweep.to_dict()
    page = report_line(out, SWEEP_PAGE) if out else report_line(settings.store().journal.files(sweep.run_id))
    places = [f"Registered as {sweep.registered}"] * bool(sweep.registered) + [page, f"Sweep {sweep.run_id}."]
    show(
        SweepPresenter.of(document, surroundings_of(settings)), document if as_json else None, details, places
    )
    exit_if_unmet(sweep.unmet)
