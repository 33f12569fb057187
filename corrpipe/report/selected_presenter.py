"""The presenter of a result under the noise model `selected`. Its summary fits one small screen."""

from typing import Any

from rich.console import Console
from rich.text import Text

from corrpipe.glossary import title_of
from corrpipe.report import backtest, gaps, status, terminal, wording
from corrpipe.report.formatting import Json, brief, decimal, percent, span, with_span
from corrpipe.report.run_presenter import RunPresenter
from corrpipe.report.terminal import FEWEST_ROWS, wrapped
from corrpipe.report.text_tables import TextTable, filled_table
from corrpipe.tables.names import counted


class SelectedPresenter(RunPresenter):
    template = "selected.html"

    def headline(self) -> str:
        return " ".join([*status.unmet(self.result), *_leads(self.result), _basis(self.result)])

    def print(self, console: Console, room: int) -> None:
        """The missed cases, the main figures, their basis, as many subgroups as fit, and the next step."""
        result = self.result
        first, *others = _leads(result)
        lines = [*wrapped(first, style="bold"), *wrapped(*others, *backtest.sentences(result)[:1])]
        if (table := _main_figures(result)).rows:
            lines += [Text(), *terminal.laid_out(table)]
        bottom = [Text(), *terminal.basis(result["verdict"], [_basis(result)]), *terminal.next_step(result)]
        if "subgroups" in result and (left := room - len(lines) - len(bottom) - 1) >= FEWEST_ROWS:
            groups = terminal.laid_out(terminal.cut(_subgroups(result), left))
            lines += [Text()] * (len(groups) <= left) + groups
        console.print(*lines, *bottom, sep="\n", soft_wrap=True)

    def page(self) -> dict[str, Any]:
        result, page = self.result, super().page()
        details = [*wording.comparison(result)[1:], *wording.subgroups(result)[-1:], gaps.real_gaps(result)]
        details += [wording.threshold(result)] if any(result["metrics"].values()) else []
        own = {"leads": _leads(result), "basis": _basis(result), "details": details}
        # The page's own tables have all the other figures.
        is_open = "uncertain" in (result["verdict"], result.get("test", {}).get("verdict"))
        return page | own | {"tables": [_main_figures(result)] * is_open + page["tables"]}


def _leads(result: Json) -> list[str]:
    """Sentences on the cases that were missed, on the prior, and on any champion or second score."""
    prior = result["noise"]["prior"]
    share = f"Anywhere from {span(prior, percent)}"
    if not wording.is_uncertain(result):
        share = f"About {with_span(prior, percent)}"
    rows = (prior.get("among") or "rows").removeprefix("all ")
    found = [_missed(result)]
    if result["investigated"]["rows"] < result["rows"] or not wording.is_uncertain(result):
        found.append(f"{share} of the {rows} are {result.get('positive_label') or 'positive'}.")
    return list(filter(None, [*found, status.champion(result), *wording.comparison(result)[:1]]))


def _missed(result: Json) -> str:
    """A sentence on how many cases the alerts miss; or, if every row was investigated, on their number."""
    own, missed = result["investigated"], result.get("missed")
    if missed is None:
        return f"Of {counted(own['rows'], 'investigated row')}, {own['cases']:,} were cases."
    reach = span(missed, "{:,.0f}".format)
    cases = f"anywhere from {reach}" if wording.is_uncertain(result) else f"about {missed['value']:,.0f}"
    cases += " cases" + f" ({reach})" * (not wording.is_uncertain(result))
    where = " in the training rows" * ("test" in result)
    if not own["alerts"]:
        return f"There are {cases}{where}, of which {own['cases']:,} were found."
    return f"The alerts miss {cases}{where}, and catch {own['alert_cases']:,}."


def _basis(result: Json) -> str:
    """Sentences on what the figures rest on. The warnings have the cause of any doubt."""
    own, sheets = result["investigated"], result.get("checked", {}).get("sampled")
    if wording.is_uncertain(result):
        return "Only the investigated rows' figures are known. A warning says why."
    counts = {"alert": own["alerts"], "explored row": own["rows"] - own["alerts"], "reviewed row": sheets}
    parts = " and ".join(counted(count, noun) for noun, count in counts.items() if count)
    return f"The figures rest on the outcomes of {parts}. {wording.test_verdict(result)}".strip()


def _main_figures(result: Json) -> TextTable:
    """The metrics of the test and training rows; or of their investigated rows, if no others are known."""
    sets = {"Test rows": result["test"], "Training rows": result} if "test" in result else {"Rows": result}
    columns = {}
    for name, rows in sets.items():
        if rows["verdict"] == "uncertain" and (own := rows.get("investigated", {}).get("metrics")):
            columns[f"Investigated {name.lower()}"] = own
        else:
            columns[name.replace("Rows", "All rows")] = rows["metrics"]
    lines = [
        [title_of(name), *(brief(each.get(name), decimal) for each in columns.values())]
        for name in dict.fromkeys((result["measure"], "auc", "precision", "recall"))
        if result["metrics"].get(name)
    ]
    title = f"'{result['comparison']['names'][0]}'" if "comparison" in result else "The model"
    return filled_table(title, ["", *columns], lines, "")


def _subgroups(result: Json) -> TextTable:
    rows = [
        [
            f"{each['column']}: {each['value']}",
            *(brief(each["noise"].get(name)) for name in ("prior", "rho_pos")),
            brief(each["metrics"].get("recall")),
        ]
        for each in result["subgroups"]
    ]
    return filled_table("Subgroup", ["", "Positive", "Cases not found", "Recall"], rows, "")
