"""Putting the model of a finished run in the registry."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from corrpipe.tracking import entries
from corrpipe.tracking.connection import Connection
from corrpipe.tracking.endings import OUTCOME, REASON, UNREGISTERED, explain, rename

if TYPE_CHECKING:
    from mlflow import MlflowClient


def add_version(client: "MlflowClient", run_id: str, name: str, alias: str | None) -> str:
    """Register the run's model as a new version of `name`, move the alias to it, and return its URI."""
    from mlflow.exceptions import MlflowException

    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    tags = client.get_run(run_id).data.tags
    version = client.create_model_version(
        name,
        f"runs:/{run_id}/model",
        run_id,
        tags={"verdict": tags["verdict"]} if "verdict" in tags else None,
        description=tags.get(entries.DESCRIPTION),
    ).version
    if alias:
        client.set_registered_model_alias(name, alias, version)
    return f"models:/{name}/{version}"


@contextmanager
def registering(connection: Connection, run_id: str) -> Iterator[None]:
    """If the block fails, say in the run's name and tags why its model was not registered."""
    try:
        yield
    except Exception as error:
        with suppress(Exception), connection.client(impatient=True) as client:
            rename(client, run_id, entries.texts({OUTCOME: UNREGISTERED, REASON: explain(error)}))
        raise
