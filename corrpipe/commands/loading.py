"""`corrpipe.load`, and the model that a command names."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from corrpipe.errors import ForeignModelError, InputError
from corrpipe.learning import storage
from corrpipe.learning.model import Model
from corrpipe.redaction import redact


def load(folder: str | Path, plugins: Sequence[str | Path] = ()) -> Model:
    """Open a model folder, or a model URI such as `models:/fraud@champion` in the current project's store.

    `plugins` are the local plugin files that its backend needs, if any. None of the model's content is run.
    """
    place = Path(folder)
    if isinstance(folder, str) and re.match(r"(models|runs):/", folder):
        from corrpipe.spec.settings import current_store

        place = current_store().find.model(folder)
    return load_named(str(folder), place, plugins)


def load_named(name: str, folder: Path, plugins: Sequence[str | Path]) -> Model:
    try:
        return storage.load(folder, plugins)
    except ForeignModelError:
        loader = re.search(r"loader_module: (\S+)", (folder / "MLmodel").read_text(errors="replace"))
        raise InputError(
            f"{redact(name)} is an MLflow model ({loader[1] if loader else 'of another kind'}) that "
            "corrpipe did not train, so use MLflow to predict with it. To measure it under label noise: "
            f"corrpipe evaluate TABLE --label COL --model {shlex.quote(redact(name))}"
        ) from None
