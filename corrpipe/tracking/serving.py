"""What MLflow imports to load a saved model. Saved models name this module, so it must never move."""

import csv
import io
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from corrpipe.learning import storage
from corrpipe.learning.model import Predictor


class ServedModel:
    """The model as MLflow serves it: it takes raw columns, and gives those of the model's `predict`."""

    def __init__(self, model: Predictor) -> None:
        self.model = model

    def get_raw_model(self) -> Predictor:
        return self.model

    def predict(self, model_input: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        predictions = self.model.predict(model_input)
        if predictions["probability"].isna().any():
            return predictions.assign(probability=None)  # NaN would make the server's JSON invalid.
        return predictions


def _load_pyfunc(data_path: str) -> ServedModel:
    """MLflow's entry point. It runs the plugins saved with the model, as MLflow runs any model's code."""
    _let_server_read_csv()
    folder = Path(data_path).parents[1]
    if (folder / "packages").is_dir():
        sys.path.append(str(folder / "packages"))  # Last, so that it hides nothing that is installed.
    return ServedModel(storage.load(Path(data_path), plugin_files(folder)))


def plugin_files(folder: Path) -> list[Path]:
    """The local plugin files that were saved with a model."""
    return sorted((folder / "plugins").glob("*/*.py"))


def _let_server_read_csv() -> None:
    """MLflow's server fails on any CSV request if the signature has columns of type `any`.

    For such signatures alone, have it pass the cells on as text, which also keeps `007` and `NA` intact.
    """
    server: Any = sys.modules.get("mlflow.pyfunc.scoring_server")
    parse = getattr(server, "parse_csv_input", None)
    if parse is None or parse.__module__ == __name__:
        return
    from mlflow.types.schema import AnyType, Schema

    def parse_csv_input(csv_input: Any, schema: Schema | None = None) -> Any:
        if schema is not None and AnyType() in schema.input_types():
            is_path = isinstance(csv_input, str | Path)  # as from `mlflow models predict -i FILE`
            return _read_request(Path(csv_input).read_bytes().decode() if is_path else csv_input.read())
        return parse(csv_input, schema)

    server.parse_csv_input = parse_csv_input


def _read_request(text: str) -> pd.DataFrame:
    """A CSV request's cells, as text. A row with too many is refused, since pandas would shift its cells."""
    from mlflow.exceptions import MlflowException

    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(io.StringIO(text, newline=""))
    width = len(next((row for row in reader if "".join(row).strip()), []))
    for row in reader:
        if "".join(row[width:]).strip():
            raise MlflowException.invalid_parameter_value(
                f"Line {reader.line_num} of the request has {len(row)} cells, but the header has {width}. "
                "Name every column, and put quotes around any cell that holds a comma."
            )
    return pd.read_csv(
        io.StringIO(text),
        dtype=str,
        keep_default_na=False,
        na_values=[""],
        index_col=False,
        usecols=range(width),
    )
