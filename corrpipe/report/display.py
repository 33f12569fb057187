"""A run's or a sweep's result in Python: as text, in a notebook, and as a page."""

import io
from pathlib import Path

from rich.console import Console

from corrpipe.files import write_text
from corrpipe.report.formatting import Json
from corrpipe.report.once import said_once
from corrpipe.report.presenter import Presenter
from corrpipe.report.presenters import presenter_of
from corrpipe.report.summary import print_summary
from corrpipe.report.sweep_presenter import SweepPresenter


def as_text(result: Json) -> str:
    text, presenter = io.StringIO(), _presenter(result)
    print_summary(presenter, Console(file=text, color_system=None, force_jupyter=False))
    screen = said_once(presenter)
    return "\n".join(
        [text.getvalue().strip("\n"), *screen.unmet, *(f"Warning: {each}" for each in screen.warnings)]
    )


def as_html(result: Json, embedded: bool = True) -> str:
    """The result as HTML: a whole page, or if `embedded` a fragment that leaves its host's styles alone."""
    from corrpipe.report.page import page_of

    presenter = _presenter(result)
    return page_of(
        presenter, str(presenter.result["params"].get("experiment", "corrpipe")), embedded=embedded
    )


def write_page(result: Json, path: str | Path) -> None:
    write_text(as_html(result, embedded=False), path)


def _presenter(result: Json) -> Presenter:
    return SweepPresenter.of(result) if "trials" in result else presenter_of(result)
