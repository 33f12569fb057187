"""What a run's summary and report need to know, beyond its result, to print a command that runs."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from corrpipe.report.presenter import Surroundings
from corrpipe.review.cleaning import CleanLabels
from corrpipe.spec.settings import Settings, project_option, relative_path


def surroundings_of(settings: Settings, clean: CleanLabels | None = None) -> Surroundings:
    data = settings.config.data
    sheets = sum(each.path is not None for each in data.verified)
    return Surroundings(
        options=project_option(settings),
        table=local_table([settings.path(name) for name in data.paths]),
        sheet=f"review-{sheets + 1}.csv" if sheets else "review.csv",
        corrections=0 if clean is None else clean.changed,
    )


def local_table(paths: Sequence[Path]) -> str:
    """The table as a shell's argument, if it is one file or folder here. An address may hold a secret."""
    is_local = len(paths) == 1 and paths[0].exists()
    return shlex.quote(relative_path(paths[0], Path.cwd())) if is_local else ""
