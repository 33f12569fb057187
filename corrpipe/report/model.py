"""How good a model is, in sentences and tables: alone, against its champion, or against another score."""

from collections.abc import Sequence

from corrpipe.glossary import phrase_of, title_of
from corrpipe.report import status
from corrpipe.report.figures import (
    ModelFigures,
    is_stronger,
    is_uncertain,
    leading,
    on_own_rows,
    on_test_rows,
    own_rows,
    rate,
)
from corrpipe.report.formatting import (
    Json,
    brief,
    capitalised,
    decimal,
    is_open,
    is_share,
    level,
    percent,
    points,
    quoted,
    span,
    spelling_of,
    stated,
)
from corrpipe.report.noise import is_unknown
from corrpipe.report.own_words import POSITIVE
from corrpipe.report.presenter import Aside
from corrpipe.report.text_tables import TextTable, filled_table

#: An observed figure that is nearer than this to the true one is not worth a reader's time.
LEAST_GAP = 0.002


def note(result: Json) -> str:
    """How to read the tables of metrics."""
    has_truth = any("true" in each for each in leading(result)[0].metrics.values())
    truth = " “Truth” is against the truth column, which no fit has seen." * has_truth
    return f"“True” has the noise undone, and “Observed” is against the labels as given.{truth}"


def quality(measured: ModelFigures) -> str:
    """A sentence on the target measure, beside what the given labels make of it."""
    if not measured.metrics:
        return ""
    name, figure = next(iter(measured.metrics.items()))
    spell, phrase = spelling_of(name), phrase_of(name)
    what = f"the true {phrase} of {quoted(measured.name)}" if measured.name else f"the model's true {phrase}"
    found = f"{'may be' if is_open(figure) else 'is'} {stated(figure, spell)}"
    if is_open(figure) and is_share(name) and is_unknown(figure):
        found = "cannot be told"
    seen = figure.get("observed", figure["value"])
    differs = abs(seen - figure["value"]) > LEAST_GAP and spell(seen) != spell(figure["value"])
    if "observed" in figure and (differs or is_open(figure)):
        found += f"; against the labels it is {spell(seen)}"
    return f"On the {measured.rows}, {what} {found}."


def answers(result: Json, measured: Sequence[ModelFigures], word: str = POSITIVE) -> list[str]:
    """The sentences that say how good the model is, or which of two scores is the better."""
    first, *others = measured
    if not others:
        return [quality(first), champion(result), baseline(result, first, word)]
    name, figure = next(iter(others[0].metrics.items()))
    second = f"That of {quoted(others[0].name)} is {stated(figure, spelling_of(name))}."
    return [_winner(result, quoted(first.name), quoted(others[0].name)), quality(first), second]


def _winner(result: Json, first: str, second: str) -> str:
    """A sentence on whether the first score is the better, which says so if only the AUC decides that."""
    if result["comparison"]["better"] is None:
        return f"The scores {first} and {second} cannot be told apart."
    found = f"The score {first} {'appears' if is_uncertain(result) else 'is truly'} better than {second}"
    target = result["comparison"]["differences"][0]
    if target["low"] <= 0 <= target["high"]:
        return f"{found} in AUC, but cannot be told from it in {phrase_of(target['measure'])}."
    return f"{found}."


def champion(result: Json) -> str:
    """A sentence on how the model compares with its champion on the test rows, if it has one."""
    if not (held := result.get("champion")) or not held["gain"]:
        return ""
    gain, name = {"source": leading(result)[0].verdict, **held["gain"]}, held["model"]
    if gain["high"] < 0:
        return f"It loses to {name} there, by {_amount(_turned_up(gain))}."
    if gain["low"] <= 0:
        return f"It is not surely better than {name} there: {_either_way(gain)}."
    if any(name in each for each in status.unmet(result)):
        return f"It seems to lead {name} there, but that did not settle the requirement."
    return f"It beats {name} there{', whatever the noise' if is_open(gain) else ''}, by {_amount(gain)}."


def baseline(result: Json, beside: ModelFigures, word: str) -> str:
    """A sentence that sets the error rate beside that of always giving the commoner answer.

    It is of the training rows, so it is left out `beside` figures that rest on better evidence.
    """
    if (
        "baseline" not in result
        or result["measure"] != "err"
        or is_stronger(beside.verdict, result["verdict"])
    ):
        return ""
    is_better, prior = result["baseline"]["low"] > 0, rate(result, "prior")
    rows = "them" if beside.rows == own_rows(result) else "the training rows"
    if prior is None:
        return "" if is_better else f"Always predicting the commonest class may do as well on {rows}."
    rest = {**prior, "value": 1 - prior["value"], "low": 1 - prior["high"], "high": 1 - prior["low"]}
    commoner, wrong = ("Always", rest) if prior["low"] + prior["high"] > 1 else ("Never", prior)
    share = span(wrong, percent) if is_open(wrong) else percent(wrong["value"])
    found = f"{commoner} predicting {word} would be wrong on {share} of {rows}"
    return Aside(f"{found}.") if is_better else f"{found}, so the model may be no better."


def differences(result: Json) -> list[str]:
    """For two scores, a sentence on their difference in each measure."""
    if not (compared := result.get("comparison")):
        return []
    first, second = map(quoted, compared["names"])
    lines = []
    for gain in ({"source": result["verdict"], **each} for each in compared["differences"]):
        found = f"{first} is {_either_way(gain)}"
        if gain["low"] > 0 or gain["high"] < 0:
            found = f"{first if gain['low'] > 0 else second} leads by {_amount(_turned_up(gain))}"
        lines.append(f"In {phrase_of(gain['measure'])}, {found}.")
    return lines


def threshold(result: Json) -> str:
    """A sentence on the threshold in use, and on why it was chosen."""
    used, best = result["threshold"], result["best_threshold"]
    name, own = phrase_of(result["correction"]["measure"]), on_own_rows(result)
    why = (
        f"the safest for {name} over the plausible noise"
        if own.verdict == "uncertain"
        else f"the best for {name}"
    )
    rule = f"Rows that score at least {level(used)}{f' on {quoted(own.name)}' * bool(own.name)} are flagged"
    rule += f"; that threshold is {why}." if used == best else f", as you set; {level(best)} would be {why}."
    if compared := result.get("comparison"):
        rule += f" The threshold of {quoted(compared['names'][1])} is {level(compared['rival_threshold'])}."
    return rule


def correction(result: Json) -> str:
    """A sentence on whether the corrected threshold beats the uncorrected one, or the caller's own."""
    gain, own = {"source": result["verdict"], **result["correction"]}, on_own_rows(result)
    name = f"{phrase_of(gain['measure'])} on the {own.rows}"
    whose = f" the threshold of {quoted(own.name)}" * bool(own.name)
    if result["threshold"] == result["best_threshold"]:
        change = f"correcting{whose}"
        against = f"the uncorrected threshold of {level(result['uncorrected_threshold'])}"
        helped, hurt, same = "helped", "hurt", "made no difference"
    else:
        change, against = f"moving{whose} to the best", "your threshold"
        helped, hurt, same = "would help", "would hurt", "would make no difference"
    if max(abs(gain["low"]), abs(gain["high"])) < 1e-9:
        return capitalised(f"{change} {same}: {name} is the same as at {against}.")
    if gain["low"] > 0 or gain["high"] < 0:
        effect, way = (helped, "better") if gain["low"] > 0 else (hurt, "worse")
        return capitalised(
            f"{change} {effect}: {name} is {way} by {_amount(_turned_up(gain))} than at {against}."
        )
    return f"It is not clear that {change} {helped}: {name} is {_either_way(gain)} than at {against}."


def metric_tables(result: Json) -> list[TextTable]:
    """Every metric, with the leading rows or score first; then any champion's, and the training rows'."""
    sets, test = leading(result), on_test_rows(result)
    if test and (held := result.get("champion", {})).get("metrics"):
        sets.append(
            ModelFigures.of(held["metrics"], result["measure"], test.rows, test.verdict, held["model"])
        )
    if test and test.metrics:
        sets.append(on_own_rows(result))
    return [metric_table(each) for each in sets if each.metrics]


def metric_table(measured: ModelFigures) -> TextTable:
    rows = []
    for name, figure in measured.metrics.items():
        spell = spelling_of(name)
        plain = [spell(figure[key]) if key in figure else "" for key in ("observed", "true")]
        rows.append([title_of(name), brief(figure, spell), *plain, figure["source"]])
    title = capitalised(f"{quoted(measured.name)} " * bool(measured.name) + f"on the {measured.rows}")
    return filled_table(title, ["", "True", "Observed", "Truth", "Source"], rows, "True")


def tag(measured: ModelFigures) -> str:
    """The target measure and its rows, in a few words."""
    if not measured.metrics:
        return ""
    name, figure = next(iter(measured.metrics.items()))
    whose = f"{quoted(measured.name)}: " * bool(measured.name)
    return capitalised(f"{whose}{phrase_of(name)} {brief(figure, spelling_of(name))} on {measured.rows}")


def _amount(gain: Json) -> str:
    if not is_share(gain["measure"]):
        return stated(gain, decimal)
    value, bracket, reach = stated(gain, points).partition(" (")
    return f"{value} points{bracket}{reach}"


def _either_way(gain: Json) -> str:
    spell, unit = (points, " points") if is_share(gain["measure"]) else (decimal, "")
    return f"between {spell(-gain['low'])}{unit} worse and {spell(gain['high'])} better"


def _turned_up(gain: Json) -> Json:
    """The gain, or the loss as a positive amount."""
    if gain["low"] > 0:
        return gain
    return {**gain, "value": -gain["value"], "low": -gain["high"], "high": -gain["low"]}
