"""How a tracked command ends: its warnings, its summary or its JSON, and its exit status."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from corrpipe.cli import terminal

if TYPE_CHECKING:
    from corrpipe.report.presenter import Presenter
    from corrpipe.runs.steps import Outcome
    from corrpipe.spec.settings import Settings

BRACKETS = "Brackets hold 95% intervals."


def show_run(outcome: "Outcome", settings: "Settings", as_json: bool, details: bool) -> None:
    from corrpipe.report.presenters import presenter_of
    from corrpipe.runs.surroundings import surroundings_of

    result, around = outcome.result, surroundings_of(settings, outcome.clean)
    places = [f"Registered as {outcome.registered}"] * bool(outcome.registered)
    places += [report_line(outcome.folder)] if outcome.folder else []
    places.append(f"Run {result.run_id}." + f" See it in MLflow with: corrpipe ui{around.options}" * details)
    document = result.to_dict()
    show(presenter_of(document, around), document if as_json else None, details, places)
    exit_if_unmet(outcome.unmet, can_register=any(result.metrics.values()))


def show(presenter: "Presenter", document: Any, details: bool, places: Sequence[str]) -> None:
    """Print the warnings, the JSON `document` or else the summary, and the lines that name `places`."""
    from corrpipe.report.once import said_once
    from corrpipe.report.status import unmet
    from corrpipe.report.summary import print_details, print_summary

    for warning in said_once(presenter).warnings:
        terminal.warn(warning)
    if document is not None:
        terminal.print_json(document)
        terminal.say("\n".join(places))
        return
    has_brackets = bool(re.search(r"\(-?\d", presenter.headline()))
    failed = ["Require: not met, so the exit status is 3."] if unmet(presenter.result) else []
    print(*failed, end="\n" * len(failed), flush=True)
    if details:
        print_details(presenter, terminal.out_console())
        last = [BRACKETS, *places]
    else:
        last = ["", f"{BRACKETS * has_brackets} --details prints the rest.".strip(), *places]
        print_summary(presenter, terminal.out_console(), "\n".join(last).count("\n") + 1 + len(failed))
    print(*last, sep="\n", flush=True)


def report_line(folder: Path, name: str = "report.html") -> str:
    """Where the report is. A path that would not fit beside its heading has a line of its own."""
    from corrpipe.report.terminal import WIDTH

    line = f"Report: {terminal.short_path(folder / name)}"
    return line if len(line) <= WIDTH else line.replace(" ", "\n", 1)


def exit_if_unmet(unmet: Sequence[str], can_register: bool = True) -> None:
    if unmet:
        aside = ", and nothing was registered" * can_register
        terminal.say(f"Requirement failed: {'; '.join(unmet)}. The run is tracked{aside}.")
        raise typer.Exit(3)
