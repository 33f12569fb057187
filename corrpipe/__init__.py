"""Learn the true label from labels that are partly wrong, or from positives alone."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from corrpipe.released import OldNames

if TYPE_CHECKING:
    from corrpipe.commands.api import run as run
    from corrpipe.commands.loading import load as load
    from corrpipe.contracts import hookimpl as hookimpl
    from corrpipe.errors import CorrpipeWarning as CorrpipeWarning
    from corrpipe.errors import InputError as InputError
    from corrpipe.learning.auditing import audit as audit
    from corrpipe.learning.classifier import CorruptedLabelClassifier as CorruptedLabelClassifier
    from corrpipe.learning.evaluation import evaluate as evaluate
    from corrpipe.learning.monitoring import monitor as monitor
    from corrpipe.learning.suspects import suspects as suspects
    from corrpipe.result import Result as Result

__version__ = "0.2.0"

sys.meta_path.append(OldNames())

# Imported on first use, so that `corrpipe --help` pays for neither LightGBM nor MLflow.
_HOMES = {
    "CorrpipeWarning": "corrpipe.errors",
    "CorruptedLabelClassifier": "corrpipe.learning.classifier",
    "InputError": "corrpipe.errors",
    "Result": "corrpipe.result",
    "audit": "corrpipe.learning.auditing",
    "evaluate": "corrpipe.learning.evaluation",
    "hookimpl": "corrpipe.contracts",
    "load": "corrpipe.commands.loading",
    "monitor": "corrpipe.learning.monitoring",
    "run": "corrpipe.commands.api",
    "suspects": "corrpipe.learning.suspects",
}
if not TYPE_CHECKING:  # Type checkers read the imports above.
    __all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'corrpipe' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
