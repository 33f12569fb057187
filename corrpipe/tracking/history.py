"""Reading finished runs back from the store."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from corrpipe.errors import InputError, did_you_mean
from corrpipe.tracking.connection import Connection
from corrpipe.tracking.journal import Journal
from corrpipe.tracking.redaction import redact

if TYPE_CHECKING:
    from mlflow import MlflowClient


@dataclass(frozen=True)
class PastRun:
    """`started` is in milliseconds since 1970."""

    id: str
    name: str
    status: str
    started: int
    params: Mapping[str, str]
    metrics: Mapping[str, float]
    tags: Mapping[str, str]


@dataclass(frozen=True)
class Experiment:
    id: str
    name: str
    tags: Mapping[str, str]


def experiments(connection: Connection) -> list[Experiment]:
    """The experiments that are not deleted, the newest first."""
    with connection.client() as client:
        found = client.search_experiments(order_by=["creation_time DESC"])
    return [Experiment(each.experiment_id, each.name, each.tags) for each in found]


def named_experiment(connection: Connection, name: str) -> Experiment:
    with connection.client() as client:
        experiment = client.get_experiment_by_name(name)
    if experiment is None:
        hint = did_you_mean(name, [known.name for known in experiments(connection)])
        raise InputError(f"There is no experiment {name!r} in {connection.name}. {hint}")
    if experiment.lifecycle_stage != "active":
        raise deleted_experiment(connection, name, experiment.experiment_id)
    return Experiment(experiment.experiment_id, name, experiment.tags)


def current_experiment(
    connection: Connection, journal: Journal, usual: str | None = None
) -> Experiment | None:
    """The experiment of the project's latest run; else the one named `usual`; else a database's newest."""
    known = experiments(connection)
    with connection.client() as client:
        recent = ", ".join(f"'{entry.run_id}'" for entry in islice(journal.latest_first(), 20))
        ids = [experiment.id for experiment in known]
        order = ["attributes.end_time DESC"]
        runs = client.search_runs(ids, f"attributes.run_id IN ({recent})", order_by=order) if recent else []
    choices = [each for each in known if runs and each.id == runs[0].info.experiment_id]
    choices += [each for each in known if each.name == usual]
    choices += [each for each in known if not connection.is_server and each.id != "0"]
    return choices[0] if choices else None


def deleted_experiment(connection: Connection, name: str, identifier: str) -> InputError:
    return InputError(
        f"The experiment {name!r} was deleted, and MLflow keeps its name taken. Choose another name, or "
        f"bring it back with `mlflow experiments restore -x {identifier}`, with MLFLOW_TRACKING_URI set to "
        f"{redact(connection.uri)}",
        "experiment",
    )


def past_runs(
    connection: Connection, experiment: str, tags: Mapping[str, str] | None = None
) -> list[PastRun]:
    """corrpipe's runs in the experiment with this id, the newest first. Tag values must hold no quote."""
    conditions = ["tags.`corrpipe.kind` != ''", *(f"tags.`{k}` = '{v}'" for k, v in (tags or {}).items())]
    with connection.client() as client:
        return list(_pages(client, experiment, " AND ".join(conditions)))


def _pages(client: "MlflowClient", experiment: str, condition: str) -> Iterator[PastRun]:
    token = None
    while True:
        page = client.search_runs([experiment], condition, page_token=token)
        for run in page:
            info, data = run.info, run.data
            name = info.run_name or ""
            yield PastRun(
                info.run_id, name, info.status, info.start_time, data.params, data.metrics, data.tags
            )
        if not (token := page.token):
            return
