"""The table that sets a run's main figures beside those of the run before the checks."""

from corrpipe.glossary import NOISE, title_of
from corrpipe.report.figures import main_rates, rate
from corrpipe.report.formatting import Json, Spelling, is_open, percent, span, spelling_of

#: A figure's value, and its interval. An uncertain figure has no value, and an absent one has neither.
Shown = tuple[str, str]


def before_and_after(before: Json, after: Json) -> list[tuple[str, Shown, Shown]]:
    """A title and two figures: for the noise rates, the prior, the target measure, the AUC and each class."""
    rows = [
        (NOISE[name].title, _shown(rate(before, name)), _shown(rate(after, name)))
        for name in (*main_rates(after), "prior", "mislabelled")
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
        (f"True share of “{each['name']}”", _shown(earlier.get(each["name"])), _shown(each["prior"]))
        for each in after.get("classes", ())
    ]


def _metric(rows: Json, name: str) -> Shown:
    figure = rows["metrics"].get(name)
    return _shown(figure and {"source": rows.get("verdict"), **figure}, spelling_of(name))


def _shown(figure: Json | None, spell: Spelling = percent) -> Shown:
    if not figure:
        return "", ""
    return "" if is_open(figure) else spell(figure["value"]), span(figure, spell)
