"""A sweep's leaderboard: its conclusion, its tables and its picture."""

from corrpipe.glossary import phrase_of
from corrpipe.ranking import Results, mean_figure
from corrpipe.report import noise, status
from corrpipe.report.figures import main_rates, own_rows, rate
from corrpipe.report.formatting import (
    Json,
    abridged,
    brief,
    capitalised,
    decimal,
    is_open,
    percent,
    spelling_of,
)
from corrpipe.report.intervals import Interval, picture_of
from corrpipe.report.presenter import Drawing
from corrpipe.report.text_tables import TextTable, filled_table

CAUTION = "Do not choose by the true figures: the run that assumes most noise looks best."
#: The picture has this many candidates, under names of this length.
MOST_DRAWN, NAME_LENGTH = 12, 70
_OBSERVED = {
    "auc_observed": "Observed AUC",
    "err_observed": "Observed error rate",
    "auc_within_strata": "AUC within strata",
}


def board_of(sweep: Json) -> Json:
    """A sweep's ranking, with each candidate's results in place of their run ids."""
    results = {trial["run_id"]: trial for trial in sweep["trials"]}
    candidates = [
        {**candidate, "trials": [results[run_id] for run_id in candidate["run_ids"]]}
        for candidate in sweep["ranking"]["candidates"]
    ]
    failed = [trial for trial in sweep["trials"] if "error" in trial]
    return {**sweep["ranking"], "candidates": candidates, "failed": failed}


def conclusion(board: Json) -> str:
    """One sentence on which candidate is the best, and whether it can be told from the others."""
    best, *others = board["candidates"]
    if tied := [other for other in others if other["tied_with_best"]]:
        named = tied[0]["name"] if len(tied) == 1 else f"{len(tied)} others"
        return f"{best['name']} comes first, but cannot be told apart from {named}."
    if any(other["rank"] is not None for other in others):
        return f"{best['name']} is the best."
    return f"{best['name']} is the only candidate that could be ranked."


def ranks_table(board: Json, narrow: bool = False) -> TextTable:
    """Each candidate's figure, as a mean over its seeds. A `narrow` table lacks its gap to the best."""
    heading = _yardstick(board)
    rows = [
        [
            f"{each['rank'] or '–'}. {each['name']}",
            "" if each["value"] is None else brief(each, decimal),
            _behind(each) if at and not narrow else "",
            each["trials"][0]["run_id"][:8] if each["trials"][0]["run_id"] else "",
            "fails" * bool(status.unmet(each["trials"][0])),
        ]
        for at, each in enumerate(board["candidates"])
    ]
    return filled_table(f"On the {_rows(board)}", ["", heading, "Behind by", "Run", "Require"], rows, heading)


def picture(board: Json) -> Drawing | None:
    ranked = [each for each in board["candidates"] if each["rank"] is not None]
    intervals = [
        Interval(
            abridged(each["name"], NAME_LENGTH), each, decimal, each is ranked[0] or each["tied_with_best"]
        )
        for each in ranked[:MOST_DRAWN]
    ]
    caption = "Orange marks the first, and those that cannot be told apart from it."
    return picture_of(f"{_yardstick(board)}, on the {_rows(board)}", intervals, caption, are_shares=False)


def findings(board: Json) -> TextTable:
    """A table of each candidate's verdicts, noise rates and true metrics, averaged over its seeds."""
    results = [trial for each in board["candidates"] for trial in each["trials"]]
    rates = [
        *dict.fromkeys(name for result in results for name in main_rates(result)),
        "prior",
        "mislabelled",
    ]
    metrics = ("auc", "ber", "err", "f1")
    rows = [
        [
            each["name"],
            ", ".join(sorted({trial["verdict"] for trial in each["trials"]})),
            *(over_seeds(each["trials"], "noise", name) for name in rates),
            *(over_seeds(each["trials"], "metrics", name) for name in metrics),
        ]
        for each in board["candidates"]
    ]
    header = ["", "Verdict", *(noise.HEADINGS[name] for name in rates), *map(str.upper, metrics)]
    return filled_table(f"On the {_rows(board)}", header, rows)


def over_seeds(trials: Results, block: str, name: str) -> str:
    """A cell with a figure's mean value and interval, or only the range if any seed's is uncertain."""
    if not (mean := mean_figure(trials, block, name)):
        return ""
    if block == "noise":
        return brief({**mean, "is_range": any(is_open(rate(each, name) or {}) for each in trials)}, percent)
    own = ({"source": each["verdict"], **(each[block].get(name) or {})} for each in trials)
    return brief({**mean, "is_range": any(map(is_open, own))}, spelling_of(name))


def _yardstick(board: Json) -> str:
    return _OBSERVED.get(board["ranked_by"]) or f"{capitalised(phrase_of(board['ranked_by']))}, by checks"


def _rows(board: Json) -> str:
    return own_rows(board["candidates"][0]["trials"][0])


def _behind(candidate: Json) -> str:
    """How far a candidate is behind the best one, as the text of a cell."""
    if candidate["rank"] is None:
        return "not comparable"
    gap = candidate["gap"]
    if max(abs(gap["low"]), abs(gap["high"])) < 1e-12:
        return "level" if candidate["tied_with_best"] else ""
    return brief(gap, decimal)
