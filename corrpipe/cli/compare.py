"""`corrpipe compare`."""

from typing import Annotated

import typer

from corrpipe.cli import terminal
from corrpipe.cli.options import AsJson, Project, TrackingUri


def compare(
    experiment: Annotated[
        str | None, typer.Option(metavar="NAME", help="The experiment. The default is the latest run's.")
    ] = None,
    as_json: AsJson = False,
    project: Project = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Rank an experiment's runs, with their intervals and verdicts."""
    from corrpipe.commands.compare import compare_experiment
    from corrpipe.report.experiment import print_experiment

    board = compare_experiment(experiment, project, tracking_uri)
    if as_json:
        terminal.print_json(board)
    else:
        print_experiment(board, terminal.out_console())
    for warning in board["warnings"]:
        terminal.warn(warning["message"])
