"""`corrpipe monitor`."""

from typing import Annotated

import typer

from corrpipe.cli import terminal
from corrpipe.cli.options import AsJson, Details, ModelName, OutFolder, Plugins, Project, Set, TablePath
from corrpipe.cli.showing import exit_if_unmet, report_line, show


def monitor(
    model: ModelName,
    table: TablePath,
    label: Annotated[
        str | None, typer.Option(metavar="COL", help="The column of labels that are in so far, if any.")
    ] = None,
    overrides: Set = None,
    out: OutFolder = None,
    as_json: AsJson = False,
    details: Details = False,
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
        from corrpipe.report.presenters import presenter_of
        from corrpipe.spec.settings import parse_overrides

        plan = monitor_plan(model, table, label, parse_overrides(overrides or ()), plugins or (), project)
        result, folder, unmet = monitor_table(plan, out)
    document = result.to_dict()
    show(presenter_of(document, plan.around), document if as_json else None, details, [report_line(folder)])
    exit_if_unmet(unmet, can_register=False)
