"""`corrpipe clean`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from corrpipe.cli import terminal
from corrpipe.cli.options import Project, TrackingUri

if TYPE_CHECKING:
    from corrpipe.commands.clean import Cleaned, Inferred


def clean(
    run: Annotated[str, typer.Argument(metavar="RUN", help="latest, a run's id, or the start of one.")],
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where to write: .csv, .parquet or .xlsx.")],
    project: Project = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Write a run's table with the best label for each row."""
    with terminal.working():
        from corrpipe.commands.clean import write_clean
        from corrpipe.spec.settings import current_store

        cleaned = write_clean(run, out, current_store(project, tracking_uri))
    terminal.warn_of(cleaned.notices)
    print(f"Wrote {cleaned.rows:,} rows to {out}, with clean_label, clean_source and clean_probability.")
    print(*_summary(cleaned), sep="\n")


def _summary(cleaned: "Cleaned") -> list[str]:
    from corrpipe.tables.names import counted

    overruled, filled = cleaned.overruled, cleaned.filled
    lines = [f"Changed {counted(cleaned.changed, 'label')}"]
    if by_checks := cleaned.changed - overruled.rows:
        lines[0] += f": {by_checks:,} by checks and {overruled.rows:,} by inference"
    lines[0] += f". {_expected(overruled)}" if overruled.rows else "."
    if filled.rows:
        lines.append(f"Inferred {counted(filled.rows, 'label')} where there was none. {_expected(filled)}")
    if cleaned.verdict == "uncertain":
        lines.append(
            "The verdict is uncertain, so unchecked labels stay, and clean_probability is only a guide."
        )
        lines.append("To do better, have some rows checked: see corrpipe review.")
    elif round(cleaned.still_wrong):
        lines.append(f"In all, about {cleaned.still_wrong:,.0f} labels in the file are likely to be wrong.")
        if cleaned.doubtful:
            lines[-1] += f" Of those kept, {cleaned.doubtful:,} look wrong, but not surely enough to change."
    return lines


def _expected(inferred: "Inferred") -> str:
    return f"Expect about {inferred.wrong:,.0f} of those to be wrong."
