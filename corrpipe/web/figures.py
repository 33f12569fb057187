"""The table that sets a run's main figures beside those of the run before the checks."""

from collections.abc import Callable

from corrpipe.glossary import NOISE, title_of
from corrpipe.report import wording
from corrpipe.report.formatting import Json, decimal, percent, span

#: A figure's value, and its interval. An uncertain figure has no value, and an absent one has neither.
Shown = tuple[str, str]


def before_and_after(before: Json, after: Json) -> list[tuple[str, Shown, Shown]]:
    """A title and two figures: for the noise rates, the prior, the target measure, the AUC and each class."""
    rows = [
        (NOISE[name].title, _rate(before, name), _rate(after, name))
        for name in (*wording.main_rates(after), "prior", "mislabelled")
        if after["noise"].get(name)
    ]
    on_test = "test" in after
    old, new = (each.get("test", {"metrics": {}}) if on_test else each for each in (before, after))
    rows += [
        (f"Model: {title_of(name)}{', on the test rows' * on_test}", _metric(old, name), _metric(new, name))
        for name in dict.fromkeys([after["measure"], "auc"])
        if new["metrics"].get(name)
    ]
    earlier = {each["name"]: each["prior"] for each in before.get("classes", ())}
    return rows + [
        (f"True share of “{each['name']}”", _prior(earlier.get(each["name"])), _prior(each["prior"]))
        for each in after.get("classes", ())
    ]


def _rate(result: Json, name: str) -> Shown:
    rate = result["noise"].get(name)
    return _shown(rate, percent, bool(rate) and wording.is_open(result, name))


def _prior(figure: Json | None) -> Shown:
    return _shown(figure, percent, figure is not None and figure["source"] == "uncertain")


def _metric(rows: Json, name: str) -> Shown:
    return _shown(rows["metrics"].get(name), decimal, wording.is_open_metric(rows, name))


def _shown(figure: Json | None, spell: Callable[[float], str], is_open: bool) -> Shown:
    if not figure:
        return "", ""
    return "" if is_open else spell(figure["value"]), span(figure, spell)
