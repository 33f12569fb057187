"""`corrpipe.run`: the `run` command, from Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from corrpipe.commands.run import run_plan
from corrpipe.errors import silent, warn
from corrpipe.result import Result
from corrpipe.spec.plan import make_plan
from corrpipe.spec.settings import DEFAULT_FILE, load_settings

if TYPE_CHECKING:
    from corrpipe.sweeps import SweepResult


def run(
    file: str | Path | Mapping[str, Any] = DEFAULT_FILE,
    overrides: Mapping[str, Any] | None = None,
    *,
    out: str | Path | None = None,
    data: Any = None,
) -> "Result | SweepResult":
    """Run a pipeline file and track it, as `corrpipe run` does.

    `file` may be a dict of the file's keys, and `data` a DataFrame in place of the table that it names.
    `overrides` maps dotted keys to values, as `--set` does, and `out` is `--out`. The result's `to_dict()`
    is what `--json` prints. Its warnings are also issued as `CorrpipeWarning`; a `require` condition that
    failed is among them, with the code `requirement_failed`. Wrong input raises `InputError`.

        result = corrpipe.run("pipeline.yaml", {"noise.rho_pos": 0.1}, out="out")
        result.metrics["auc"].value
    """
    settings = load_settings(file, overrides, data)
    folder = None if out is None else Path(out)
    if settings.config.sweep is not None:
        from corrpipe.sweeps import run_sweep

        sweep = run_sweep(settings, out=folder, progress=silent)
        warn(sweep.best.warnings)
        return sweep
    result = run_plan(make_plan(settings), folder, silent).result
    warn(result.warnings)
    return result
