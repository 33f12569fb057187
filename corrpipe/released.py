"""The modules that stored files name, and where their contents live now.

A pickle names the module of each of its classes, and a saved MLflow model names the one that loads it. When
such a module moves, add its old name here. Nothing in corrpipe imports the old names.
"""

from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

MOVED = {
    "corrpipe.builtin.backends.boosting": "corrpipe.builtin.backends.lightgbm.trees",
    "corrpipe.learning.foreign": "corrpipe.learning.scikit_learn",
    "corrpipe.learning.identity": "corrpipe.review.identity",
    "corrpipe.learning.review": "corrpipe.review.pool",
    "corrpipe.pipeline": "corrpipe",
    "corrpipe.pipeline.sweeps": "corrpipe.sweeps",
    "corrpipe.pipeline.sweeps.records": "corrpipe.sweeps.records",
    "corrpipe.pipeline.tracking": "corrpipe.tracking",
    "corrpipe.pipeline.tracking.serving": "corrpipe.tracking.serving",
    "corrpipe.tables.columns": "corrpipe.tables.features.columns",
    "corrpipe.tables.encoder": "corrpipe.tables.features.encoder",
    "corrpipe.tables.spelling": "corrpipe.tables.values.spelling",
    "corrpipe.tables.tallies": "corrpipe.tables.features.unreadable",
}
RENAMED = {("corrpipe.tables.tallies", "Tally"): "Unreadable"}


class OldNames:
    """An import hook that serves each old module as a view of its successor."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return ModuleSpec(name, self, is_package=True) if name in MOVED else None  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """The import system's own empty module will do."""

    def exec_module(self, module: ModuleType) -> None:
        old = module.__name__
        new = import_module(MOVED[old])

        def forward(name: str) -> Any:
            return getattr(new, RENAMED.get((old, name), name))

        vars(module)["__getattr__"] = forward
