"""The end of a sweep: its result, and what its parent run shows."""

import json
from collections.abc import Sequence
from pathlib import Path

from corrpipe.files import write_text
from corrpipe.ranking import Yardstick
from corrpipe.redaction import redact_values
from corrpipe.report import status
from corrpipe.report.leaderboard import board_of, conclusion
from corrpipe.report.page import page_of
from corrpipe.report.sweep_presenter import SweepPresenter
from corrpipe.runs.outputs import REPORT, copy_out, write_result
from corrpipe.runs.recording import shown_tags
from corrpipe.runs.surroundings import surroundings_of
from corrpipe.spec.document import dump_document
from corrpipe.spec.plan import Plan
from corrpipe.spec.settings import Settings
from corrpipe.sweeps.grid import Trial, plans_of
from corrpipe.sweeps.leaderboard import Candidate, leaderboard
from corrpipe.sweeps.names import spell
from corrpipe.sweeps.records import FailedTrial, FinishedTrial, SweepResult
from corrpipe.tracking import Run, Store, entries
from corrpipe.tracking.endings import REASON
from corrpipe.tracking.finding import SWEEP_FILE

#: The comparison page's name in `--out`, where `report.html` is the best trial's.
SWEEP_PAGE = "sweep.html"


def summarise(run_id: str, ends: Sequence[tuple[Trial, FinishedTrial | FailedTrial]]) -> SweepResult:
    """The sweep's result. The best trial is the best candidate's first seed, never its luckiest one."""
    finished = [(trial, end) for trial, end in ends if isinstance(end, FinishedTrial)]
    ranking = leaderboard(_candidates(finished), _shared_measure(plans_of(trial for trial, _ in finished)))
    best_id = ranking["candidates"][0]["run_ids"][0]
    best = next(end for _, end in finished if end.result["run_id"] == best_id)
    trials = tuple(end.as_result() if isinstance(end, FinishedTrial) else end for _, end in ends)
    return SweepResult(run_id, best.as_result(), trials, ranking, best.unmet)


def publish(sweep: SweepResult, settings: Settings, store: Store, parent: Run, out: Path | None) -> None:
    """Write the parent's files and `out`, and then show the best trial's figures on the parent."""
    document = sweep.to_dict()
    board, best = board_of(document), document["best"]
    text = json.dumps(document, indent=2, allow_nan=False) + "\n"
    page = page_of(SweepPresenter.of(document, surroundings_of(settings)), settings.config.experiment)
    write_text(text, parent.folder / SWEEP_FILE)
    write_text(page, parent.folder / REPORT)
    write_text(dump_document(redact_values(settings.values)), parent.folder / "pipeline.yaml")
    if out is not None:
        copy_out(store.journal.files(best["run_id"]), out)
        write_result(sweep.best, out)  # It may have failed a requirement since its trial ended.
        write_text(text, out / SWEEP_FILE)
        write_text(page, out / SWEEP_PAGE)

    sentences = [*status.unmet(best), conclusion(board), board["basis"], "The metrics are the best trial's."]
    tags = {
        "verdict": best["verdict"],
        "best_trial": board["candidates"][0]["name"],
        "best_run_id": best["run_id"],
        entries.DESCRIPTION: entries.as_markdown(" ".join(sentences)),
        **shown_tags(best, sweep.unmet, bool(settings.config.require)),
    }
    if (failed := len(board["failed"])) and not sweep.unmet:
        tags[REASON] = f"{failed} of {len(sweep.trials)} trials failed. {tags[REASON] or ''}".strip()
    parent.log_values(metrics=entries.metrics(best), curve=entries.by_step(best), tags=tags)
    parent.log_files()
    parent.mark_best(best["run_id"])


def _candidates(finished: Sequence[tuple[Trial, FinishedTrial]]) -> list[Candidate]:
    found: dict[str, Candidate] = {}
    for trial, end in finished:
        params = {key: value for key, value in trial.varied.items() if key != "seed"}
        first = Candidate(spell(params) or "The pipeline", params, {})
        found.setdefault(json.dumps(params), first).trials[end.result["params"]["seed"]] = end
    return list(found.values())


def _shared_measure(plans: Sequence[Plan]) -> Yardstick | None:
    """The measure that all the plans choose their threshold for, or None if they differ."""
    first, *others = (plugin for plan in plans for plugin in plan.recipe.plugins if plugin.kind == "measure")
    if any(other.spec != first.spec for other in others):
        return None
    return Yardstick(first.name, first.instance.greater_is_better)
