"""`corrpipe predict`."""

from pathlib import Path
from typing import Annotated

import typer

from corrpipe.cli import terminal
from corrpipe.cli.options import Plugins, Set, TablePath


def predict(
    model: Annotated[
        str,
        typer.Argument(metavar="MODEL", help="latest, a run's id, a model folder or an MLflow model URI."),
    ],
    table: TablePath,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write: .csv, .parquet or .xlsx.")],
    keep: Annotated[
        list[str] | None, typer.Option(metavar="COL,...", help="Columns to carry into the output.")
    ] = None,
    plugins: Plugins = None,
    overrides: Set = None,
) -> None:
    """Score the rows of a table with a saved model.

    --set takes data.read and compute keys.
    """
    with terminal.working():
        from corrpipe.commands.predict import predict_table
        from corrpipe.spec.settings import parse_overrides

        scored = predict_table(model, table, out, keep or (), plugins or (), parse_overrides(overrides or ()))
    terminal.warn_of(scored.notices)
    terminal.say(f"Scored {scored.rows:,} rows, {scored.positives:,} of them positive, into {out}")
