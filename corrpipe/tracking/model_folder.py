"""Saving a model as a standard MLflow pyfunc model: corrpipe's own files, with MLflow's around them."""

import json
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corrpipe.files import atomic_folder
from corrpipe.tracking.environment import using_mlflow
from corrpipe.tracking.own_code import bring, installed_plugins, must_be_brought, zipped_corrpipe
from corrpipe.tracking.requirements import requirements

if TYPE_CHECKING:
    import pandas as pd

    from corrpipe.learning.model import Predictor
    from corrpipe.registry import Plugin

CODE = "corrpipe.zip"
#: Else MLflow would copy the current folder's uv project into the model, or resolve the pins afresh.
_ONLY_OUR_PINS = {"MLFLOW_UV_AUTO_DETECT": "false", "MLFLOW_LOCK_MODEL_DEPENDENCIES": "false"}


def save_model(
    model: "Predictor",
    folder: Path,
    *,
    example: "pd.DataFrame | None",
    plugins: Iterable["Plugin[Any]"] = (),
    rows: bool = True,
) -> None:
    """Write the model folder. `plugins` are those it was trained with. Without `rows`, it has no example.

    The signature's columns are of any type, and the encoder then reads them as it did in training. MLflow's
    own types would refuse ordinary input: a `long` cannot be missing, a `double` cannot be an int64, and a
    `string` cannot be a pandas category or a column of blanks.
    """
    from corrpipe.learning import storage

    columns = list(model.encoder.columns)
    plugin_files = sorted({Path(each.file) for each in plugins if each.file and each.kind == "backend"})
    with atomic_folder(folder) as draft, using_mlflow(_ONLY_OUR_PINS):
        from mlflow import pyfunc
        from mlflow.models import ModelSignature
        from mlflow.types.schema import AnyType, ColSpec, Schema

        # MLflow is given an empty folder to copy, since its copying would hide that a disk is full.
        with tempfile.TemporaryDirectory() as empty:
            (data := Path(empty) / "model").mkdir()
            manifest = pyfunc.save_model(
                str(draft),
                loader_module="corrpipe.tracking.serving",
                data_path=str(data),
                signature=ModelSignature(
                    Schema([ColSpec(AnyType(), str(name)) for name in columns]),
                    Schema([ColSpec(kind, name) for name, kind in model.outputs.items()]),
                ),
                input_example=_json_rows(example, columns) if rows and example is not None else None,
                pip_requirements=requirements(model.plugins, plugin_files, model.encoder.packages),
            )
        manifest.model_size_bytes = None
        manifest.flavors["python_function"]["code"] = CODE  # MLflow puts it on the path.
        (draft / CODE).write_bytes(zipped_corrpipe())
        for plugin in filter(must_be_brought, installed_plugins(model.plugins)):
            bring(plugin, draft / "packages")
        manifest.save(draft / "MLmodel")
        storage.save(model, draft / "data" / "model")
        for number, file in enumerate(plugin_files):  # A folder each, since two may share a name.
            (draft / "plugins" / str(number)).mkdir(parents=True)
            shutil.copy(file, draft / "plugins" / str(number))


def _json_rows(table: "pd.DataFrame", columns: list[Any]) -> "pd.DataFrame":
    """The first rows with JSON's types alone: MLflow cannot write every value that a table may hold."""
    import pandas as pd

    text = table.head(3)[columns].to_json(orient="values", date_format="iso", default_handler=str)
    # Under pandas 3.0.0, MLflow fails on column names of the `str` type.
    return pd.DataFrame(json.loads(text), columns=pd.Index(map(str, columns), dtype=object), dtype=object)
