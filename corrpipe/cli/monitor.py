"""`corrpipe monitor`."""

from typing import Annotated

import typer

from corrpipe.cli import terminal
from corrpipe.cli.options import AsJson, ModelName, OutFolder, Plugins, Project, Set, TablePath
from corrpipe.cli.run import exit_if_unmet, print_result


def monitor(
    model: ModelName,
    table: TablePath,
    label: Annotated[
        str | None, typer.Option(metavar="COL", help="The column of labels that are in so far, if any.")
    ] = None,
    overrides: Set = None,
    out: OutFolder = None,
    as_json: AsJson = False,
    project: Project = None,
    plugins: Plugins = None,
) -> None:
    """Find how a model is doing on a new batch of rows.

    It says how many rows are truly positive, the precision and recall to expect, and which columns moved.

    --set takes require keys (as in require.recall_low=0.8 or require.moved=0), noise.as_of for labels
    that come late, and data.weight, data.read, compute, experiment and tracking.uri.
    """
    with terminal.working():
        from corrpipe.commands.monitor import monitor_table
        from corrpipe.commands.monitor_plan import monitor_plan
        from corrpipe.spec.settings import parse_overrides

        plan = monitor_plan(model, table, label, parse_overrides(overrides or ()), plugins or (), project)
        result, folder, unmet = monitor_table(plan, out)
    print_result(result, [f"Report: {terminal.short_path(folder / 'report.html')}"], as_json)
    exit_if_unmet(unmet, can_register=False)
