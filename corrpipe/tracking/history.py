"""Reading finished runs back from the store."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

from corrpipe.errors import InputError, did_you_mean
from corrpipe.redaction import redact
from corrpipe.tracking.connection import Connection
from corrpipe.tracking.journal import Journal

if TYPE_CHECKING:
    from mlflow.entities import RunData, RunInfo


@dataclass(frozen=True)
class PastRun:
    """A run as the store holds it. `started` is in milliseconds since 1970."""

    id: str
    name: str
    status: str
    started: int
    params: Mapping[str, str]
    metrics: Mapping[str, float]
    tags: Mapping[str, str]

    def figure(self, name: str) -> dict[str, Any] | None:
        """A figure from what the run logged. It has no `source` if the run did not log one."""
        if name not in (metrics := self.metrics):
            return None
        parts = [part for part in ("low", "high", "observed", "true") if f"{name}_{part}" in metrics]
        sources = dict(each.partition("=")[::2] for each in self.tags.get("sources", "").split(", "))
        source = {"source": sources[name]} if name in sources else {}
        return {"value": metrics[name], **{part: metrics[f"{name}_{part}"] for part in parts}, **source}


@dataclass(frozen=True)
class Experiment:
    id: str
    name: str
    tags: Mapping[str, str]


def experiments(connection: Connection) -> list[Experiment]:
    """The experiments that are not deleted, the newest first."""
    with connection.client() as client:
        found = _all_pages(partial(client.search_experiments, order_by=["creation_time DESC"]))
    return [Experiment(each.experiment_id, each.name, each.tags) for each in found]


def find_experiment(connection: Connection, name: str) -> Experiment | None:
    """The experiment of this name, or None. A deleted one is refused, since its name stays taken."""
    with connection.client() as client:
        found = client.get_experiment_by_name(name)
    if found is not None and found.lifecycle_stage != "active":
        raise InputError(
            f"The experiment {name!r} was deleted, and MLflow keeps its name taken. Choose another name, or "
            f"bring it back with `mlflow experiments restore -x {found.experiment_id}`, with "
            f"MLFLOW_TRACKING_URI set to {redact(connection.uri)}",
            "experiment",
        )
    return None if found is None else Experiment(found.experiment_id, name, found.tags)


def named_experiment(connection: Connection, name: str) -> Experiment:
    if experiment := find_experiment(connection, name):
        return experiment
    hint = did_you_mean(name, [known.name for known in experiments(connection)])
    raise InputError(f"There is no experiment {name!r} in {connection.name}. {hint}")


def current_experiment(
    connection: Connection, journal: Journal, usual: str | None = None
) -> Experiment | None:
    """The experiment of the project's latest run; else the one named `usual`; else a database's newest."""
    known = experiments(connection)
    recent = ", ".join(f"'{entry.run_id}'" for entry in islice(journal.latest_first(), 20))
    runs = runs_anywhere(connection, known, f"attributes.run_id IN ({recent})") if recent else []
    latest = max(runs, key=lambda run: run.end_time or 0, default=None)
    choices = [each for each in known if latest and each.id == latest.experiment_id]
    choices += [each for each in known if each.name == usual]
    choices += [each for each in known if not connection.is_server and each.id != "0"]
    return choices[0] if choices else None


def past_runs(
    connection: Connection, experiment: str | None, tags: Mapping[str, str] | None = None
) -> list[PastRun]:
    """corrpipe's runs in the experiment with this id, or in any if it is None, the newest first.

    Tag values must hold no quote.
    """
    conditions = ["tags.`corrpipe.kind` != ''", *(f"tags.`{k}` = '{v}'" for k, v in (tags or {}).items())]
    groups = [[experiment]] if experiment else _in_hundreds(experiments(connection))
    with connection.client() as client:
        searches = [partial(client.search_runs, ids, " AND ".join(conditions)) for ids in groups]
        runs = [_past_run(run.info, run.data) for search in searches for run in _all_pages(search)]
    return sorted(runs, key=lambda run: -run.started)


def _past_run(info: "RunInfo", data: "RunData") -> PastRun:
    name = info.run_name or ""
    return PastRun(info.run_id, name, info.status, info.start_time, data.params, data.metrics, data.tags)


def runs_anywhere(connection: Connection, known: Sequence[Experiment], condition: str) -> list["RunInfo"]:
    """Runs of any of these experiments that meet `condition`: up to 20 from each hundred experiments."""
    with connection.client() as client:
        pages = [client.search_runs(ids, condition, max_results=20) for ids in _in_hundreds(known)]
    return [run.info for page in pages for run in page]


def _in_hundreds(known: Sequence[Experiment]) -> list[list[str]]:
    """The experiments' ids, in groups of a hundred. Some servers search no more at once."""
    return [[each.id for each in known[at : at + 100]] for at in range(0, len(known), 100)]


def _all_pages(search: Callable[..., Any]) -> list[Any]:
    pages = [search()]
    while pages[-1].token:
        pages.append(search(page_token=pages[-1].token))
    return [each for page in pages for each in page]
