"""`corrpipe.run`: the `run` command, from Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from corrpipe.commands.run import run_pipeline
from corrpipe.errors import silent, warn
from corrpipe.result import Result
from corrpipe.spec.settings import DEFAULT_FILE, load_settings

if TYPE_CHECKING:
    import pandas as pd

    from corrpipe.sweeps import SweepResult


def run(
    file: str | Path | Mapping[str, object] = DEFAULT_FILE,
    overrides: Mapping[str, object] | None = None,
    *,
    out: str | Path | None = None,
    data: "pd.DataFrame | None" = None,
) -> "Result | SweepResult":
    """Run a pipeline and track it in MLflow, as `corrpipe run` does.

    Parameters
    ----------
    file : str, Path or dict, default="pipeline.yaml"
        The pipeline file, or a dict of its keys.
    overrides : dict, default=None
        Values by dotted key, as `--set` takes them: ``{"noise.rho_pos": 0.1}``.
    out : str or Path, default=None
        A folder to which the run's files are also written, as with `--out`.
    data : DataFrame, default=None
        A table to use in place of the one that the pipeline names.

    Returns
    -------
    Result or SweepResult
        The latter if the pipeline has a `sweep`. Its `to_dict()` is what `--json` prints.

    Raises
    ------
    InputError
        If the pipeline or its table cannot be used. The message gives the cause and the fix.

    Warns
    -----
    CorrpipeWarning
        For each of the result's `warnings`. A failed `require` has the code "requirement_failed".

    Examples
    --------
    >>> import corrpipe
    >>> pipeline = {"data": {"example": "breast_cancer"}, "noise": "ccn", "backend": "logistic"}
    >>> result = corrpipe.run(pipeline, {"measure": "f1"})
    >>> result.rows, result.measure, result.metrics["auc"].value > 0.95
    (569, 'f1', True)
    """
    settings = load_settings(file, overrides, data)
    folder = None if out is None else Path(out)
    if settings.config.sweep is not None:
        from corrpipe.sweeps import run_sweep

        sweep = run_sweep(settings, out=folder, progress=silent)
        warn(sweep.best.warnings)
        return sweep
    result = run_pipeline(settings, folder, silent).result
    warn(result.warnings)
    return result
