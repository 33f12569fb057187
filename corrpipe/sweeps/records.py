"""What a sweep returns, and what it keeps of each trial so that it can resume."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from corrpipe.files import write_text
from corrpipe.result import FORMAT_VERSION, Result, Shown

TRIAL_FORMAT = 1


@dataclass(frozen=True)
class FailedTrial:
    """A trial of a sweep that gave no result.

    Attributes
    ----------
    name : str
        The values of the grid that set it apart.
    run_id : str
        Its MLflow run.
    params : dict
        Its settings, as JSON values.
    error : str
        Why it failed.
    """

    name: str
    run_id: str
    params: Mapping[str, Any]
    error: str

    def to_dict(self) -> dict[str, Any]:
        """Give the trial as JSON values.

        Returns
        -------
        dict
            Its four fields.
        """
        return asdict(self)


@dataclass(frozen=True)
class SweepResult(Shown):
    """The trials of a sweep, and their ranking.

    Attributes
    ----------
    run_id : str
        The MLflow run that holds the trials' runs.
    best : Result
        The best trial's result.
    trials : tuple of Result or FailedTrial
        Every trial, in the grid's order.
    ranking : dict
        The leaderboard, as JSON values: `ranked_by`, `basis`, `notes` and `candidates`, best first. Each has
        `name`, `params`, `run_ids`, `rank`, `value`, `low`, `high`, `gap` and `tied_with_best`.
    unmet : tuple of str
        The `require` conditions that the best trial failed.
    registered : str or None
        The best trial's model version, if it was registered.
    """

    run_id: str
    best: Result
    trials: tuple[Result | FailedTrial, ...] = field(repr=False)
    ranking: Mapping[str, Any] = field(repr=False)
    unmet: tuple[str, ...] = ()
    registered: str | None = None

    def to_dict(self) -> dict[str, Any]:
        """Give the sweep as JSON values.

        Returns
        -------
        dict
            What `corrpipe run --json` prints.
        """
        return {
            "format_version": FORMAT_VERSION,
            "run_id": self.run_id,
            "best": self.best.to_dict(),
            "trials": [trial.to_dict() for trial in self.trials],
            "ranking": dict(self.ranking),
            "registered": self.registered,
        }


@dataclass(frozen=True)
class FinishedTrial:
    """What the ranking needs of a finished trial.

    `labels` is a hash that is equal for trials that were evaluated on the same rows against the same
    labels. `replicates` holds each figure's bootstrap replicates, which pair up between such trials.
    """

    result: Mapping[str, Any]
    labels: str
    replicates: Mapping[str, list[float]]
    unmet: tuple[str, ...] = ()

    def draws(self, name: str) -> list[float]:
        """A figure's replicates. A trial with no model has none, and its figure does not vary."""
        return self.replicates.get(name, [0.0])

    def save(self, path: Path) -> None:
        write_text(json.dumps({"format_version": TRIAL_FORMAT, **vars(self)}), path)

    @classmethod
    def load(cls, path: Path) -> "FinishedTrial | None":
        """None if the file is missing or not understood, in which case the trial is run again."""
        try:
            saved = json.loads(path.read_bytes())
            if saved["format_version"] != TRIAL_FORMAT:
                return None
            return cls(saved["result"], saved["labels"], saved["replicates"], tuple(saved["unmet"]))
        except (OSError, ValueError, KeyError, TypeError):
            return None

    def as_result(self) -> Result:
        noise = dict(self.result["noise"])
        return _RESULT.validate_python({**self.result, "noise_name": noise.pop("name"), "noise": noise})


_RESULT = TypeAdapter(Result)
