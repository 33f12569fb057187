"""The `compare` command, and the leaderboards that it and a sweep print."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

import typer

from corrpipe.cli import terminal
from corrpipe.cli.options import Json

if TYPE_CHECKING:
    from rich.console import Console

Document = Mapping[str, Any]
_WIDTH = 110
_CAUTION = (
    "AUC and ERR are corrected, with 95% intervals (? where the verdict leaves them open). "
    "Do not choose by them: the run that assumes most noise looks best."
)


def compare(
    experiment: Annotated[
        str | None, typer.Option(metavar="NAME", help="The experiment. The default is the latest run's.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Rank an experiment's runs, with their intervals and verdicts."""
    from corrpipe.errors import InputError
    from corrpipe.runs.recording import current_store
    from corrpipe.tracking import history
    from corrpipe.tracking.leaderboard import leaderboard

    store = current_store()
    if experiment is None:
        chosen = history.current_experiment(store.connection, store.journal, usual_experiment())
    else:
        chosen = history.named_experiment(store.connection, experiment)
    if chosen is None:
        raise InputError("This project has no runs yet. Start one with `corrpipe run`, or give --experiment.")
    board = leaderboard(chosen.name, history.past_runs(store.connection, chosen.id))
    if as_json:
        terminal.print_json(board)
    else:
        _print_runs(board, terminal.out_console())
    for warning in board["warnings"]:
        terminal.warn(warning["message"])


def usual_experiment() -> str:
    """The experiment that the current folder's pipeline file logs to."""
    from pathlib import Path

    from corrpipe.spec.schema import Pipeline
    from corrpipe.spec.settings import project_values

    return str(project_values(Path.cwd()).get("experiment") or Pipeline.model_fields["experiment"].default)


def print_sweep(document: Document, console: "Console") -> None:
    """The leaderboard of a sweep, and then the summary of its best trial."""
    from corrpipe.report.board import answer
    from corrpipe.report.summary import headline
    from corrpipe.sweeps.summary import board_of

    board = board_of(document)
    _say(console, "", answer(board), "", style="bold")
    _print_table(console, [(each["rank"], each["name"], each["trials"]) for each in board["candidates"]])
    _say(
        console,
        "",
        board["basis"],
        *board["notes"],
        *([_CAUTION] if board["ranked_by"] == "auc_observed" else []),
    )
    for error in dict.fromkeys(trial["error"] for trial in board["failed"]):
        first, *others = (trial["name"] for trial in board["failed"] if trial["error"] == error)
        _say(
            console,
            "",
            f"Failed: {first}{f', and {len(others)} more' if others else ''}.",
            error,
            style="red",
        )
    _say(console, "", f"The best trial is run {document['best']['run_id']}.", headline(document["best"]), "")
    _say(console, f"Sweep {document['run_id']}. See it in MLflow with: corrpipe ui")
    if document.get("registered"):
        _say(console, f"Registered as {document['registered']}")


def _print_runs(board: Document, console: "Console") -> None:
    runs = board["runs"]
    _say(
        console,
        f"Experiment {board['experiment']}: {len(runs)} finished run{'s' * (len(runs) != 1)}",
        style="bold",
    )
    for number, group in groupby(runs, key=lambda run: run["data"]):
        rivals = list(group)
        ranked_by = rivals[0]["ranked_by"]
        basis = "observed AUC" if ranked_by == "auc_observed" else f"{ranked_by.upper()} on the checked rows"
        data = f"Data set {number}, ranked" if runs[-1]["data"] > 1 else "Ranked"
        _say(console, "", f"{data} by {basis}; seeds are averaged.", "")
        places = groupby(rivals, key=lambda run: (run["rank"], run["name"]))
        _print_table(console, [(rank, name, list(repeats)) for (rank, name), repeats in places])
    if any(run["ranked_by"] == "auc_observed" for run in runs):
        _say(console, "", _CAUTION)


def _print_table(console: "Console", rows: Iterable[tuple[int | None, str, Sequence[Document]]]) -> None:
    """One line for each rank, name and the results of its seeds."""
    from rich import box
    from rich.table import Table
    from rich.text import Text

    table = Table(
        box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style=""
    )
    table.add_column("", justify="right", no_wrap=True)
    table.add_column("Settings and runs", overflow="fold")
    for title in ("Observed\nAUC", "AUC", "ERR", "Verdict"):
        table.add_column(title, justify="right", no_wrap=True)
    for rank, name, results in rows:
        ids = " ".join(result["run_id"][:8] for result in results[:4]) + " ..." * (len(results) > 4)
        latest = list({result["params"].get("seed"): result for result in reversed(results)}.values())
        table.add_row(
            "–" if rank is None else str(rank),
            Text(_printable(name)).append(f"\n{ids}", "dim"),
            f"{_mean(latest, 'auc', 'observed'):.4f}",
            _cell(latest, "auc"),
            _cell(latest, "err"),
            "\n".join(sorted({result["verdict"] for result in latest})),
        )
    console.print(table, width=min(console.width, _WIDTH))


def _cell(results: Sequence[Document], metric: str) -> str:
    if not all(result["metrics"].get(metric) for result in results):
        return ""
    value, low, high = (f"{_mean(results, metric, part):.3f}" for part in ("value", "low", "high"))
    is_open = any(result["verdict"] == "uncertain" for result in results)
    return f"{'?' if is_open else value}\n{low}–{high}"


def _mean(results: Sequence[Document], metric: str, part: str) -> float:
    return float(sum(result["metrics"][metric][part] for result in results) / len(results))


def _say(console: "Console", *paragraphs: str, style: str = "") -> None:
    for paragraph in paragraphs:
        console.print(_printable(paragraph), style=style, markup=False, width=min(console.width, _WIDTH))


def _printable(text: str) -> str:
    return "".join(char if char.isprintable() else " " for char in text)
