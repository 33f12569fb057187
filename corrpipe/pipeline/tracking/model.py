"""Saving a model as a standard MLflow pyfunc model: corrpipe's own files, with MLflow's around them."""

import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corrpipe.files import atomic_folder
from corrpipe.pipeline.tracking.environment import using_mlflow
from corrpipe.pipeline.tracking.requirements import requirements

if TYPE_CHECKING:
    import pandas as pd

    from corrpipe.learning.model import Model
    from corrpipe.registry import Plugin

LOADER = "corrpipe.pipeline.tracking.serving"
EXAMPLE_ROWS = 3


def save_model(
    model: "Model",
    folder: Path,
    *,
    example: "pd.DataFrame | None",
    plugins: Iterable["Plugin[Any]"] = (),
    rows: bool = True,
) -> None:
    """Write the model folder. `plugins` are those it was trained with. Without `rows`, it has no example."""
    from corrpipe.learning import storage

    plugin_files = sorted({Path(each.file) for each in plugins if each.file and each.kind == "backend"})
    with tempfile.TemporaryDirectory() as scratch, atomic_folder(folder) as draft, using_mlflow():
        from mlflow import pyfunc

        own_files = Path(scratch) / "model"
        storage.save(model, own_files)
        pyfunc.save_model(
            str(draft),
            loader_module=LOADER,
            data_path=str(own_files),
            signature=_signature(model),
            input_example=_example(model, example) if rows and example is not None else None,
            pip_requirements=requirements(model.plugins, plugin_files),
        )
        for number, file in enumerate(plugin_files):  # A folder each, since two may share a name.
            (draft / "plugins" / str(number)).mkdir(parents=True)
            shutil.copy(file, draft / "plugins" / str(number))


def _signature(model: "Model") -> Any:
    """Named columns of any type, which the encoder then reads as it did in training.

    MLflow's own types would refuse ordinary input: a `long` cannot be missing, a `double` cannot be an
    int64, and a `string` cannot be a pandas category or a column of blanks.
    """
    from mlflow.models import ModelSignature
    from mlflow.types.schema import AnyType, ColSpec, Schema

    inputs = [ColSpec(AnyType(), str(name)) for name in model.encoder.columns]
    outputs = [ColSpec("double", "score"), ColSpec("double", "probability"), ColSpec("long", "prediction")]
    return ModelSignature(Schema([*inputs]), Schema([*outputs]))


def _example(model: "Model", table: "pd.DataFrame") -> "pd.DataFrame":
    return table.head(EXAMPLE_ROWS)[list(model.encoder.columns)].reset_index(drop=True)
