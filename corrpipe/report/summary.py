"""What the terminal shows of a run, a sweep and an experiment."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from rich.console import Console
from rich.text import Text

from corrpipe.ranking import (
    OBSERVED_AUC,
    OBSERVED_ERR,
    Results,
    mean_figure,
    observed_yardstick,
    one_per_seed,
)
from corrpipe.report import audit, status, wording
from corrpipe.report.formatting import Json, printable
from corrpipe.report.leaderboard import board_of, conclusion
from corrpipe.report.presenters import presenter_of
from corrpipe.report.terminal import HEIGHT, plain_table, print_table
from corrpipe.tables.names import counted

_LEADERBOARD_WIDTH = 110
#: By the figure against the given labels: its heading, and the corrected metrics that stand beside it.
_COLUMNS = {OBSERVED_AUC: ("AUC", ("auc", "err")), OBSERVED_ERR: ("ERR", ("err", "f1"))}
_OBSERVED = {each.name: f"observed {heading}" for each, (heading, _) in _COLUMNS.items()}
_CAUTION = (
    "The last two figures are corrected, with 95% intervals (? where the verdict leaves them open). "
    "Do not choose by them: the run that assumes most noise looks best."
)


def print_summary(result: Json, console: Console, lines_after: int = 2) -> None:
    """Print a result's summary, leaving `lines_after` on the screen: usually for the run and its report."""
    presenter_of(result).print(console, HEIGHT - lines_after)


def print_sweep(sweep: Json, console: Console, project: str = "") -> None:
    """The leaderboard of a sweep, and then the headline of its best trial."""
    board = board_of(sweep)
    _say(console, "", conclusion(board), "", style="bold")
    _print_ranks(console, [(each["rank"], each["name"], each["trials"]) for each in board["candidates"]])
    _say(console, "", board["basis"], *board["notes"])
    if board["ranked_by"] not in sweep["best"]["metrics"]:
        _say(console, _CAUTION)
    for error in dict.fromkeys(trial["error"] for trial in board["failed"]):
        first, *others = (trial["name"] for trial in board["failed"] if trial["error"] == error)
        more = f", and {len(others)} more" if others else ""
        _say(console, "", f"Failed: {first}{more}.", error, style="red")
    _say(console, "", f"The best trial is run {sweep['best']['run_id']}.")
    _say(console, presenter_of(sweep["best"]).headline(), "")
    command = f"Sweep {sweep['run_id']}. See it in MLflow with: corrpipe ui{project}"
    console.print(Text(printable(command)), soft_wrap=True)
    if sweep["registered"]:
        _say(console, f"Registered as {sweep['registered']}")


def print_experiment(board: Json, console: Console) -> None:
    """The leaderboard of `corrpipe compare`, with one table for each set of data."""
    runs, audits = board["runs"], board["audits"]
    finished = counted(len(runs) + len(audits), "finished run")
    _say(console, f"Experiment {board['experiment']}: {finished}", style="bold")
    for (number, by), alike in groupby(runs, key=lambda run: (run["data"], run["ranked_by"])):
        basis = _OBSERVED.get(by, f"{by.upper()} on the checked rows")
        data = f"Data set {number}, ranked" if runs[-1]["data"] > 1 else "Ranked"
        _say(console, "", f"{data} by {basis}; seeds are averaged.", "")
        places = groupby(alike, key=lambda run: (run["rank"], run["name"]))
        _print_ranks(console, [(rank, name, list(repeats)) for (rank, name), repeats in places])
    if any(run["ranked_by"] in _OBSERVED for run in runs):
        _say(console, "", _CAUTION)
    if audits:
        console.print()
        print_table(console, audit.audits_table(audits))


def _print_ranks(console: Console, rows: Sequence[tuple[int | None, str, Results]]) -> None:
    """One line for each rank, name and the results of its seeds."""
    observed = observed_yardstick(rows[0][2][0])
    (heading, metrics), table = _COLUMNS[observed], plain_table()
    table.add_column("", justify="right", no_wrap=True)
    table.add_column("Settings and runs", overflow="fold")
    for title in (f"Observed\n{heading}", *map(str.upper, metrics), "Verdict"):
        table.add_column(title, justify="right", no_wrap=True)
    for rank, name, results in rows:
        ids = " ".join(result["run_id"][:8] for result in results[:4]) + " ..." * (len(results) > 4)
        latest = one_per_seed(results)
        verdicts = sorted({result["verdict"] for result in latest})
        table.add_row(
            "–" if rank is None else str(rank),
            Text(printable(name)).append(f"\n{ids}", "dim"),
            f"{fmean(map(observed.of, latest)):.4f}"
            * bool(observed.observes(latest[0]) and latest[0]["metrics"][metrics[0]]),
            *(_cell(latest, metric) for metric in metrics),
            "\n".join(verdicts + ["fails require"] * any(map(_fails, latest))),
        )
    console.print(table, width=min(console.width, _LEADERBOARD_WIDTH))


def _fails(result: Json) -> bool:
    """Whether a run failed a requirement: by its warnings if it is a sweep's trial, else by its stored
    tag.
    """
    return bool(status.unmet(result) if "warnings" in result else result["require"] == "failed")


def _cell(results: Results, metric: str) -> str:
    if not (mean := mean_figure(results, "metrics", metric)):
        return ""
    value = "?" if any(wording.is_open_metric(each, metric) for each in results) else f"{mean['value']:.3f}"
    return f"{value}\n{mean['low']:.3f}–{mean['high']:.3f}"


def _say(console: Console, *paragraphs: str, style: str = "") -> None:
    for text in map(printable, paragraphs):
        console.print(text, style=style, markup=False, width=min(console.width, _LEADERBOARD_WIDTH))
