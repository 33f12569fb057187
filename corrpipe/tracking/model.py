"""Saving a model as a standard MLflow pyfunc model: corrpipe's own files, with MLflow's around them.

`mlflow.pyfunc.save_model` writes the same files, but first spends most of a second listing what is installed.
"""

import json
import platform
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from corrpipe.files import atomic_folder
from corrpipe.tracking.environment import using_mlflow
from corrpipe.tracking.requirements import requirements

if TYPE_CHECKING:
    import pandas as pd

    from corrpipe.learning.model import Model
    from corrpipe.registry import Plugin

EXAMPLE_ROWS = 3
_FLAVOR = {
    "loader_module": "corrpipe.tracking.serving",
    "data": "data/model",
    "env": {"conda": "conda.yaml", "virtualenv": "python_env.yaml"},
    "python_version": platform.python_version(),
}
_EXAMPLE = {
    "type": "dataframe",
    "pandas_orient": "split",
    "artifact_path": "input_example.json",
    "serving_input_path": "serving_input_example.json",
}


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

    columns = list(model.encoder.columns)
    plugin_files = sorted({Path(each.file) for each in plugins if each.file and each.kind == "backend"})
    with atomic_folder(folder) as draft:
        storage.save(model, draft / "data" / "model")
        for number, file in enumerate(plugin_files):  # A folder each, since two may share a name.
            (draft / "plugins" / str(number)).mkdir(parents=True)
            shutil.copy(file, draft / "plugins" / str(number))
        _write_environment(requirements(model.plugins, plugin_files), draft)
        if rows and example is not None:
            _write_example(example.head(EXAMPLE_ROWS)[columns], draft)
        _write_manifest(columns, draft)


def _write_environment(pins: Sequence[str], folder: Path) -> None:
    python = platform.python_version()
    conda = {"name": "mlflow-env", "channels": ["conda-forge"]}
    documents = {
        "conda.yaml": {**conda, "dependencies": [f"python={python}", "pip", {"pip": list(pins)}]},
        "python_env.yaml": {
            "python": python,
            "build_dependencies": ["pip", "setuptools", "wheel"],
            "dependencies": ["-r requirements.txt"],
        },
    }
    for name, document in documents.items():
        (folder / name).write_text(yaml.safe_dump(document), encoding="utf-8")
    (folder / "requirements.txt").write_text("\n".join(pins) + "\n", encoding="utf-8")


def _write_example(table: "pd.DataFrame", folder: Path) -> None:
    split = json.loads(table.to_json(orient="split", index=False, date_format="iso", default_handler=str))
    (folder / _EXAMPLE["artifact_path"]).write_text(json.dumps(split))
    (folder / _EXAMPLE["serving_input_path"]).write_text(json.dumps({"dataframe_split": split}))


def _write_manifest(columns: Sequence[Any], folder: Path) -> None:
    """The signature's columns are of any type, and the encoder then reads them as it did in training.

    MLflow's own types would refuse ordinary input: a `long` cannot be missing, a `double` cannot be an
    int64, and a `string` cannot be a pandas category or a column of blanks.
    """
    with using_mlflow():
        from mlflow.models import Model, ModelSignature
        from mlflow.types.schema import AnyType, ColSpec, Schema

        outputs = {"score": "double", "probability": "double", "prediction": "long"}
        signature = ModelSignature(
            Schema([ColSpec(AnyType(), str(name)) for name in columns]),
            Schema([ColSpec(kind, name) for name, kind in outputs.items()]),
        )
        example = _EXAMPLE if (folder / _EXAMPLE["artifact_path"]).exists() else None
        manifest = Model(signature=signature, saved_input_example_info=example)
        manifest.add_flavor("python_function", **_FLAVOR).save(str(folder / "MLmodel"))
