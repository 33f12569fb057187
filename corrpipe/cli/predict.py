"""`corrpipe predict`."""

from pathlib import Path
from typing import Annotated

import typer

from corrpipe.cli import terminal
from corrpipe.cli.options import ModelName, Plugins, Project, Set, TablePath


def predict(
    model: ModelName,
    table: TablePath,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write: .csv, .parquet or .xlsx.")],
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COL,...", help="Columns to carry into the output.")
    ] = None,
    top: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Write only the N highest rows, best first.")
    ] = None,
    explore: Annotated[
        int,
        typer.Option(
            metavar="M", min=0, help="With --top: add M other rows at random, and each row's chance."
        ),
    ] = 0,
    explain: Annotated[
        int, typer.Option(metavar="K", min=0, max=100, help="Add the K columns that most raised each score.")
    ] = 0,
    project: Project = None,
    plugins: Plugins = None,
    overrides: Set = None,
) -> None:
    """Score the rows of a table with a saved model.

    With more than two classes, --top ranks by the predicted class's probability, and --explain explains it.

    --set takes data.read and compute keys.
    """
    with terminal.working():
        from corrpipe.commands.predict import Request, predict_table
        from corrpipe.spec.settings import parse_overrides

        request, changes = Request(keep or (), top, explain, explore), parse_overrides(overrides or ())
        scored = predict_table(model, table, out, request, plugins or (), changes, project)
    terminal.warn_of(scored.notices)
    written = "" if top is None else f" and wrote the top {min(top, scored.rows):,}"
    if top is not None and explore:
        rest = max(scored.rows - top, 0)
        written += f" and {f'{explore:,} at random of' if explore < rest else 'all'} the other {rest:,}"
    commonest = "".join(
        f" {rows:,} of them predicted {name}," for name, rows in scored.predicted.most_common(3)
    )
    terminal.say(f"Scored {scored.rows:,} rows,{commonest}{written} into {out}")
