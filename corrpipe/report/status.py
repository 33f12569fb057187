"""Sentences on how a model compares with its requirements, its champion and a constant prediction."""

from corrpipe.glossary import phrase_of
from corrpipe.report import wording
from corrpipe.report.formatting import Json, decimal, percent, span, with_span
from corrpipe.tables.places import source_name


def table(result: Json) -> str:
    """The table's name, if a pipeline gave one."""
    params = result["params"]
    named = [params.get(f"data.{key}") for key in ("path", "example", "positives", "unlabelled")]
    names = [name for each in named if each for name in ([each] if isinstance(each, str) else each)]
    return source_name(names, params.get("data.sql.uri"))


def unmet(result: Json) -> list[str]:
    """The message of each `require` condition that the result failed."""
    return [each["message"] for each in result["warnings"] if each["code"] == "requirement_failed"]


def champion(result: Json) -> str:
    """A sentence on how the model beat its champion. Empty if it did not, which `unmet` then reports."""
    if not (held := result.get("champion")) or not (gain := held["gain"]):
        return ""
    if any(held["model"] in each for each in unmet(result)):
        return ""
    lead = f"{phrase_of(gain['measure'])} is better by {with_span(gain)}"
    basis = {"verified": ", going by their true labels", "uncertain": ", whatever their noise"}.get(
        gain.get("source"), ""
    )
    return f"The model beats {held['model']} on the test rows{basis}: {lead}."


def is_no_better(result: Json) -> bool:
    """Whether the measure is the error rate, and the model cannot be shown to beat a constant prediction."""
    return "baseline" in result and result["baseline"]["low"] <= 0 and result["measure"] == "err"


def baseline(result: Json) -> str:
    """A sentence that compares the model's error rate with that of always predicting the commoner class."""
    if "baseline" not in result:
        return ""
    prior, gain = result["noise"]["prior"], result["baseline"]
    rest = {"value": 1 - prior["value"], "low": 1 - prior["high"], "high": 1 - prior["low"]}
    commoner, wrong = ("yes", rest) if prior["value"] > 0.5 else ("no", prior)
    share = span(wrong, percent) if wording.is_open(result, "prior") else percent(wrong["value"])
    rows = "training rows" if result.get("test") else "rows"
    stated = f'Always answering "{commoner}" would be wrong on {share} of the {rows}'
    if gain["low"] > 0:
        return f"{stated}; {'if the ranges hold, ' * wording.is_uncertain(result)}the model errs less."
    if result["measure"] != "err":
        return f"{stated}. The threshold serves {phrase_of(result['measure'])}, not the error rate."
    if wording.is_uncertain(result):
        return f"{stated}, and the model may be no better than that."
    return f"{stated}, and the model is no better than that, as far as can be told."


def figure_tags(result: Json) -> dict[str, str]:
    """A yes/no result's main figures as text. An uncertain one is shown only as a range."""
    tags = {}
    for name in ("auc", "err"):
        if figure := result["metrics"].get(name):
            reach = span(figure, between="–")
            tags[f"true {name.upper()}"] = reach if wording.is_uncertain(result) else decimal(figure["value"])
    for name in ("rho_pos", "rho_neg", "prior"):
        if rate := result["noise"].get(name):
            reach = span(rate, percent, between="–")
            tags[f"true {name}"] = reach if wording.is_open(result, name) else percent(rate["value"])
    return tags
