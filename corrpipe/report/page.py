"""Self-contained HTML pages: a run's report, and a sweep's comparison."""

import json
import re
from typing import TYPE_CHECKING, Any

from markupsafe import Markup, escape

from corrpipe import __version__
from corrpipe.glossary import title_of
from corrpipe.report import auditor, backtest, leaderboard, status, text_tables, wording
from corrpipe.report.formatting import Json, abridged, decimal, percent, span
from corrpipe.report.presenters import presenter_of
from corrpipe.report.templating import templates_of
from corrpipe.tables.names import shortened

if TYPE_CHECKING:
    import pandas as pd


def run_report(result: Json, suspects: "pd.DataFrame | None", title: str, embedded: bool = False) -> str:
    """The report of a run, an evaluation or an audit. Without `suspects`, it holds no row of the data."""
    presenter = presenter_of(result)
    return _render(
        presenter.template,
        title=title,
        result=result,
        status=status,
        embedded=embedded,
        settings={key: _setting(value) for key, value in result["params"].items() if value is not None},
        importance=_importance(result["importance"]),
        suspects=None if suspects is None else _suspects(suspects),
        auditor=auditor.section(result),
        backtest=backtest.section(result),
        **presenter.page(),
    )


def sweep_report(board: Json, title: str, embedded: bool = False) -> str:
    """The comparison of a sweep's candidates, which `board` holds best first."""
    verdicts = {trial["verdict"] for each in board["candidates"] for trial in each["trials"]}
    return _render(
        "sweep.html",
        title=title,
        board=board,
        auditor=auditor.section(board["candidates"][0]["trials"][0]),
        leaderboard=leaderboard,
        status=status,
        embedded=embedded,
        meanings={verdict: wording.MEANINGS[verdict] for verdict in sorted(verdicts)},
        trials=sum(len(each["trials"]) for each in board["candidates"]) + len(board["failed"]),
    )


def _render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(version=__version__, **values)


def _with_code(text: str) -> Markup:
    """The text, escaped, with whatever stands in backticks set as code."""
    return Markup(re.sub(r"`([^`]+)`", r"<code>\1</code>", str(escape(text))))


def _importance(importance: Json) -> list[tuple[str, str, float]]:
    """The leading features: name, share of the whole, and length of bar in percent."""
    total = sum(importance.values())
    leading = sorted(importance.items(), key=lambda item: -item[1])[:12]
    return [
        (name, percent(value / total), 100 * value / leading[0][1]) for name, value in leading if value > 0
    ]


def _suspects(suspects: "pd.DataFrame") -> text_tables.TextTable | None:
    top = suspects.head(12)
    top = top[top["suspicion"] > 0]
    if top.empty:
        return None
    cells = (
        top.astype(object).where(top.notna(), "").astype(str).assign(suspicion=top["suspicion"].map(percent))
    )
    header = [str(name) for name in top.columns]
    rows = [[shortened(cell, most=240) for cell in row] for row in cells.to_numpy().tolist()]
    return text_tables.TextTable(header[0], header, rows, "suspicion")


def _setting(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


_TEMPLATES = templates_of(
    "corrpipe.report", abridged=abridged, decimal=decimal, span=span, title_of=title_of, with_code=_with_code
)
