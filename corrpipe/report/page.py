"""A result as one self-contained HTML page."""

import json
import re
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from corrpipe import __version__
from corrpipe.report import auditor, status
from corrpipe.report.figures import leading, own_rows
from corrpipe.report.formatting import Json, abridged, percent
from corrpipe.report.once import said_once
from corrpipe.report.presenter import Drawing, Presenter
from corrpipe.report.templating import templates_of
from corrpipe.report.text_tables import TextTable
from corrpipe.tables.names import shortened

if TYPE_CHECKING:
    import pandas as pd

#: The page shows this many suspects, and this many features.
MOST_LISTED = 12


def page_of(
    presenter: Presenter, title: str, suspects: "pd.DataFrame | None" = None, embedded: bool = False
) -> str:
    """The whole page, or if `embedded` a fragment for a notebook. Without `suspects`, it holds no row."""
    result = presenter.result
    return _TEMPLATES.get_template(presenter.template).render(
        version=__version__,
        title=title,
        embedded=embedded,
        presenter=presenter,
        result=result,
        source=status.table(result),
        rows=own_rows(result),
        tone=leading(result)[0].verdict if presenter.topics()[0].heading == "Model" else result["verdict"],
        screen=said_once(presenter, with_sections=True),
        suspects=_suspects(suspects) if suspects is not None and presenter.suspects_caption() else None,
        importance=_importance(result["importance"]),
        auditor=auditor.section(result),
        settings={key: _setting(value) for key, value in result["params"].items() if value is not None},
    )


def _svg(drawing: Drawing) -> Markup:
    # Matplotlib is imported only now, so that it takes no memory while the model trains.
    from corrpipe.report.canvas import render

    return render(drawing)


def _with_code(text: str) -> Markup:
    """The text, escaped, with whatever stands in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _importance(importance: Json) -> list[tuple[str, str, float]]:
    """The leading features: name, share of the whole, and length of bar in percent."""
    total = sum(importance.values())
    first = sorted(importance.items(), key=lambda item: -item[1])[:MOST_LISTED]
    return [(name, percent(value / total), 100 * value / first[0][1]) for name, value in first if value > 0]


def _suspects(suspects: "pd.DataFrame") -> TextTable | None:
    top = suspects.head(MOST_LISTED)
    top = top[top["suspicion"] > 0]
    if top.empty:
        return None
    cells = (
        top.astype(object).where(top.notna(), "").astype(str).assign(suspicion=top["suspicion"].map(percent))
    )
    header = [str(name) for name in top.columns]
    rows = [[shortened(cell, most=240) for cell in row] for row in cells.to_numpy().tolist()]
    return TextTable(header[0], header, rows, "suspicion")


def _setting(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


_TEMPLATES = templates_of("corrpipe.report", abridged=abridged, svg=_svg, with_code=_with_code)
