"""Opening the experiment that a run goes into."""

from contextlib import suppress
from typing import TYPE_CHECKING

from corrpipe.errors import InputError
from corrpipe.tracking import saved_view
from corrpipe.tracking.connection import Connection
from corrpipe.tracking.database import MOVABLE
from corrpipe.tracking.history import find_experiment
from corrpipe.tracking.journal import Journal

if TYPE_CHECKING:
    from mlflow import MlflowClient


def open_experiment(connection: Connection, journal: Journal, name: str) -> str:
    """The id of the experiment, which is created if need be. An outdated saved view is replaced."""
    experiment = find_experiment(connection, name)
    with connection.client() as client:
        if experiment is None:
            return _create(client, connection, journal, name)
        if saved_view.is_outdated(experiment.tags.get(saved_view.TAG, "")):
            with suppress(Exception):  # A server may let this user add runs, and no more.
                client.set_experiment_tag(experiment.id, saved_view.TAG, saved_view.tag_value())
    return experiment.id


def _create(client: "MlflowClient", connection: Connection, journal: Journal, name: str) -> str:
    from mlflow.exceptions import MlflowException

    # Without a kind, the UI opens the experiment on its pages for language models.
    tags = {"mlflow.experimentKind": "custom_model_development", saved_view.TAG: saved_view.tag_value()}
    location = None
    if database := connection.database:
        location, tags[MOVABLE] = database.artifact_root.as_uri(), "true"
    elif not connection.is_server:
        location = (journal.folder / "runs").as_uri()
    try:
        return str(client.create_experiment(name, location, tags))
    except MlflowException as error:
        if existing := client.get_experiment_by_name(name):  # Another first run got there first.
            return str(existing.experiment_id)
        if error.error_code == "INVALID_PARAMETER_VALUE":
            raise InputError(f"MLflow refuses this experiment name: {error}", "experiment") from None
        raise
