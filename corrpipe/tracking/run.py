"""One open MLflow run, and the local folder that holds its files."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from corrpipe.tracking import entries
from corrpipe.tracking.connection import Connection, TrackingError
from corrpipe.tracking.endings import BEST, rename
from corrpipe.tracking.entries import DataSource

if TYPE_CHECKING:
    from mlflow import MlflowClient

#: What `tracking.rows: false` keeps on this machine.
ROW_LEVEL = ("suspects.csv", "inferred_labels.csv", "rows")


@dataclass(frozen=True)
class Run:
    """An open run. Write its files into `folder`, and then call `log`. They stay even if the store fails."""

    id: str
    experiment_id: str
    folder: Path
    connection: Connection
    artifact_uri: str

    @property
    def model_uri(self) -> str:
        return f"runs:/{self.id}/model"

    def log(
        self,
        result: Mapping[str, Any],
        *,
        data: DataSource,
        plugins: Iterable[Any] = (),
        description: str = "",
        tags: Mapping[str, Any] | None = None,
        rows: bool = True,
    ) -> None:
        """Log a result's figures, what they rest on, and the files in `folder`."""
        described = {
            "verdict": result["verdict"],
            "test_verdict": result.get("test", {}).get("verdict"),
            "sources": entries.sources(result),
            "data.fingerprint": data.fingerprint,
            entries.DESCRIPTION: entries.as_markdown(description) or None,
        }
        self.log_values(
            metrics=entries.metrics(result),
            curve=entries.by_step(result),
            tags={**(tags or {}), **described, **entries.plugin_tags(plugins)},
        )
        self._log_dataset(data)
        self.log_files(rows=rows)

    def log_values(
        self,
        *,
        params: Mapping[str, Any] | None = None,
        tags: Mapping[str, Any] | None = None,
        metrics: Mapping[str, float] | None = None,
        curve: Sequence[tuple[str, int, float]] = (),
    ) -> None:
        with self.client() as client:
            from mlflow.entities import Metric, Param, RunTag

            now = int(time.time() * 1000)
            points = [Metric(key, value, now, 0) for key, value in (metrics or {}).items()]
            client.log_batch(
                self.id,
                metrics=points + [Metric(key, value, now, step) for key, step, value in curve],
                params=[Param(*pair) for pair in entries.texts(params or {}).items()],
                tags=[RunTag(*pair) for pair in entries.texts(tags or {}).items()],
            )

    def log_files(self, *, rows: bool = True) -> None:
        """Upload `folder`, unless it is where the store keeps them anyway."""
        if self.artifact_uri == self.folder.as_uri():
            return
        with self.client() as client:
            for path in sorted(self.folder.iterdir()):
                if path.name in ROW_LEVEL and not rows:
                    continue
                if path.is_dir():
                    client.log_artifacts(self.id, str(path), path.name)
                else:
                    client.log_artifact(self.id, str(path))

    def mark_best(self, child_id: str) -> None:
        """Tag and name a nested run as the best, and show its dataset on this run too."""
        with self.client() as client:
            rename(client, child_id, {BEST: "true"})
            if inputs := client.get_run(child_id).inputs:
                client.log_inputs(self.id, inputs.dataset_inputs)

    @contextmanager
    def client(self) -> Iterator["MlflowClient"]:
        """A client whose failures say where the run's files are."""
        try:
            with self.connection.client() as client:
                yield client
        except TrackingError as error:
            if not any(self.folder.iterdir()):
                raise
            kept = "The trained model and the result" if (self.folder / "model").is_dir() else "The results"
            raise TrackingError(f"{error}\n{kept} are kept in {self.folder}", error.code) from None

    def _log_dataset(self, data: DataSource) -> None:
        with self.client() as client:
            from mlflow.entities import Dataset, DatasetInput, InputTag

            source = entries.as_text(data.name)
            dataset = Dataset(
                name=(PurePath(source).name or "table")[:250],
                digest=data.fingerprint[:16],
                source_type="local",
                source=json.dumps({"uri": source}),
                profile=json.dumps({"num_rows": data.rows, "num_elements": data.rows * data.columns}),
            )
            context = InputTag("mlflow.data.context", data.context)
            client.log_inputs(self.id, [DatasetInput(dataset, [context])])
