"""`corrpipe.load`, and the model that a command names."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from corrpipe.errors import ForeignModelError, InputError
from corrpipe.learning import storage
from corrpipe.learning.model import Predictor
from corrpipe.redaction import redact


def load(folder: str | Path, plugins: Sequence[str | Path] = ()) -> Predictor:
    """Open a saved model, without running any code that it holds.

    Parameters
    ----------
    folder : str or Path
        A model folder, or a URI such as "models:/fraud@champion" in the current project's store.
    plugins : sequence of str or Path, default=()
        The local plugin files that its backend needs, if any.

    Returns
    -------
    Model or ClassModel
        Its `predict` gives each row's prediction and probability, with its score or each class's probability.

    Raises
    ------
    InputError
        If there is no such model, its files have changed, or its backend is not installed.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from corrpipe import CorruptedLabelClassifier, load
    >>> X, y = make_blobs(500, centers=[[-2, 0], [2, 0]], random_state=0)
    >>> CorruptedLabelClassifier(backend="logistic").fit(X, y).save("model")
    >>> load("model").predict([[-3, 0], [3, 0]])["prediction"].tolist()
    [0, 1]
    """
    place = Path(folder)
    if isinstance(folder, str) and re.match(r"(models|runs):/", folder):
        from corrpipe.spec.settings import current_store

        place = current_store().find.model(folder)
    return load_named(str(folder), place, plugins)


def load_named(name: str, folder: Path, plugins: Sequence[str | Path]) -> Predictor:
    """Open the model in `folder`. If corrpipe did not train it, say what to do, calling it `name`."""
    try:
        return storage.load(folder, plugins)
    except ForeignModelError:
        loader = re.search(r"loader_module: (\S+)", (folder / "MLmodel").read_text(errors="replace"))
        raise InputError(
            f"{redact(name)} is an MLflow model ({loader[1] if loader else 'of another kind'}) that "
            "corrpipe did not train, so use MLflow to predict with it. To measure it under label noise: "
            f"corrpipe evaluate TABLE --label COL --model {shlex.quote(redact(name))}"
        ) from None
