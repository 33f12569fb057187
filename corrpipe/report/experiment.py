"""What `corrpipe compare` prints: an experiment's runs, ranked within each set of data, and its audits."""

from collections.abc import Sequence
from itertools import groupby
from statistics import fmean

from rich.console import Console
from rich.text import Text

from corrpipe.glossary import phrase_of
from corrpipe.ranking import OBSERVED_AUC, OBSERVED_ERR, Results, observed_yardstick, one_per_seed
from corrpipe.report import leaderboard, noise
from corrpipe.report.formatting import Json, brief, fine_percent
from corrpipe.report.terminal import print_lines, print_table, wrapped
from corrpipe.report.text_tables import TextTable, filled_table
from corrpipe.tables.names import counted

#: By the figure against the given labels: its heading, and the true metrics that stand beside it.
_COLUMNS = {OBSERVED_AUC: ("AUC", ("auc", "err")), OBSERVED_ERR: ("ERR", ("err", "f1"))}
_OBSERVED = {each.name: f"observed {heading}" for each, (heading, _) in _COLUMNS.items()}
#: A row shows the ids of this many of its seeds' runs.
MOST_IDS = 4


def print_experiment(board: Json, console: Console) -> None:
    runs, audits = board["runs"], board["audits"]
    finished = counted(len(runs) + len(audits), "finished run")
    print_lines(console, wrapped(f"Experiment {board['experiment']}: {finished}", style="bold"))
    for (number, by), alike in groupby(runs, key=lambda run: (run["data"], run["ranked_by"])):
        basis = _OBSERVED.get(by, f"{phrase_of(by)} on the checked rows")
        data = f"Data set {number}, ranked" if runs[-1]["data"] > 1 else "Ranked"
        print_lines(console, [Text(), *wrapped(f"{data} by {basis}; seeds are averaged.")])
        places = groupby(alike, key=lambda run: (run["rank"], run["name"]))
        print_table(console, _ranks([(rank, name, list(repeats)) for (rank, name), repeats in places]))
    if any(run["ranked_by"] in _OBSERVED for run in runs):
        print_lines(console, [Text(), *wrapped(leaderboard.CAUTION)])
    if audits:
        print_table(console, _audits(audits))


def _ranks(places: Sequence[tuple[int | None, str, Results]]) -> TextTable:
    """A row for each rank, name and the results of its seeds. The figures are of their training rows."""
    observed = observed_yardstick(places[0][2][0])
    (heading, metrics), rows = _COLUMNS[observed], []
    for rank, name, results in places:
        ids = " ".join(each["run_id"][:8] for each in results[:MOST_IDS]) + " ..." * bool(results[MOST_IDS:])
        latest = one_per_seed(results)
        is_observed = observed.observes(latest[0]) and latest[0]["metrics"][metrics[0]]
        verdicts = sorted({each["verdict"] for each in latest})
        rows.append(
            [
                f"{'–' if rank is None else rank}. {name}\n{ids}",
                f"{fmean(map(observed.of, latest)):.4f}" if is_observed else "",
                *(
                    leaderboard.over_seeds(latest, "metrics", metric).replace(" (", "\n(")
                    for metric in metrics
                ),
                "\n".join(verdicts + ["fails require"] * any(each["require"] == "failed" for each in latest)),
            ]
        )
    header = ["", f"Observed {heading}", *(f"True {each.upper()}" for each in metrics), "Verdict"]
    return filled_table("On the training rows", header, rows)


def _audits(audits: Sequence[Json]) -> TextTable:
    """Each audit's true share of positives, or of wrong labels."""
    rows = []
    for each in audits:
        prior, wrong = each["noise"]["prior"] or {}, each["noise"]["mislabelled"]
        rows.append(
            [
                f"{each['name']}\n{each['run_id'][:8]}",
                brief(prior, fine_percent) if prior and not noise.is_unknown(prior) else "?" * (not wrong),
                fine_percent(prior["observed"]) if "observed" in prior else "",
                brief(wrong, fine_percent),
                each["verdict"] + "\nfails require" * (each["require"] == "failed"),
            ]
        )
    return filled_table(
        "Audits", ["", "True share", "Labels say", "Wrong labels", "Verdict"], rows, "True share"
    )
