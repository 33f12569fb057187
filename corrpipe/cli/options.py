"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

PIPELINE = Path("pipeline.yaml")
ModelName = Annotated[
    str, typer.Argument(metavar="MODEL", help="latest, a run's id, a model folder or an MLflow model URI.")
]
TablePath = Annotated[
    str,
    typer.Argument(
        metavar="TABLE", help="CSV, TSV, Parquet, xlsx or JSON Lines: a file, a folder, a pattern or a URL."
    ),
]
Label = Annotated[
    str,
    typer.Option(
        "--label", metavar="COL", help="The column of given labels, or one for each labeller: A,B,C."
    ),
]
Set = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Set a dotted pipeline key. May be repeated."),
]
OutFolder = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="Also leave the run's files in this folder.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document on stdout.")]
Details = Annotated[bool, typer.Option("--details", help="Print every figure, and not only the answers.")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE", help="Load a local plugin file. May be repeated."),
]
Project = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE", help="The pipeline file or folder whose runs to use. The default is this folder."
    ),
]
TrackingUri = Annotated[
    str | None, typer.Option(metavar="URI", help="The MLflow store, if it is not the project's own.")
]
