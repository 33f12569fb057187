"""How good a model is, in sentences and tables: alone, against its champion, or against another score."""

from corrpipe.glossary import phrase_of, title_of
from corrpipe.report import status
from corrpipe.report.figures import Measured, is_stronger, leading, on_own_rows, on_test_rows, rate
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
from corrpipe.report.text_tables import TextTable, filled_table

#: An observed figure that is nearer than this to the true one is not worth a reader's time.
LEAST_GAP = 0.002


def note(result: Json) -> str:
    """How to read the tables of metrics."""
    has_truth = any("true" in each for each in leading(result)[0].metrics.values())
    truth = " “Truth” is against the truth column, which no fit has seen." * has_truth
    return f"“True” has the noise undone, and “Observed” is against the labels as given.{truth}"


def quality(measured: Measured) -> str:
    """A sentence on the target measure, beside what the given labels make of it."""
    if not measured.metrics:
        return ""
    name, figure = next(iter(measured.metrics.items()))
    spell, phrase = spelling_of(name), phrase_of(name)
    what = f"the true {phrase} of {quoted(measured.name)}" if measured.name else f"the model's true {phrase}"
    verb, seen = "may be" if is_open(figure) else "is", figure.get("observed")
    is_anything = is_open(figure) and is_share(name) and is_unknown(figure)
    found = f"On the {measured.rows}, {what} " + (
        "cannot be told" if is_anything else f"{verb} {stated(figure, spell)}"
    )
    if seen is not None and (
        is_open(figure) or (spell(seen) != spell(figure["value"]) and abs(seen - figure["value"]) > LEAST_GAP)
    ):
        found += f"; the labels make it look like {spell(seen)}"
    return f"{found}."


def answers(result: Json, word: str = POSITIVE) -> list[str]:
    """The sentences that say how good the model is, or which of two scores is the better."""
    first, *others = leading(result)
    if not others:
        return [quality(first), champion(result), baseline(result, word) * (result["measure"] == "err")]
    compared, names = result["comparison"], (quoted(first.name), quoted(others[0].name))
    found = "The scores {} and {} cannot be told apart."
    if compared["better"] is not None:
        found = (
            f"The score {{}} {'appears' if first.verdict == 'uncertain' else 'is truly'} better than {{}}."
        )
    name, figure = next(iter(others[0].metrics.items()))
    return [
        found.format(*names),
        quality(first),
        f"That of {names[1]} is {stated(figure, spelling_of(name))}.",
    ]


def champion(result: Json) -> str:
    """A sentence on how the model beat its champion. Empty if it did not, which `status.unmet` reports."""
    if not (held := result.get("champion")) or not (gain := held["gain"]):
        return ""
    if any(held["model"] in each for each in status.unmet(result)):
        return ""
    whatever = ", whatever the noise" * is_open(gain)
    return f"It beats {held['model']} there{whatever}, by {_amount(gain)}."


def baseline(result: Json, word: str) -> str:
    """A sentence that sets the error rate beside that of always giving the commoner answer.

    It is of the training rows, so it is left out where the test rows are better evidence.
    """
    test, prior = on_test_rows(result), rate(result, "prior")
    if "baseline" not in result or (test and is_stronger(test.verdict, result["verdict"])):
        return ""
    is_no_better = bool(result["baseline"]["low"] <= 0)
    where = " of the training rows" * bool(test)
    if prior is None:
        return (
            f"Always predicting the commonest class may do as well{where.replace('of', 'on')}." * is_no_better
        )
    rest = {**prior, "value": 1 - prior["value"], "low": 1 - prior["high"], "high": 1 - prior["low"]}
    commoner, wrong = ("every", rest) if prior["low"] + prior["high"] > 1 else ("no", prior)
    share = span(wrong, percent) if is_open(wrong) else percent(wrong["value"])
    found = f"Calling {commoner} row {word} would be wrong on {share}{where}"
    return found + ", so the model may be no better" * is_no_better + "."


def differences(result: Json) -> list[str]:
    """For two scores, a sentence on their difference in each measure."""
    if not (compared := result.get("comparison")):
        return []
    first, second = map(quoted, compared["names"])
    lines = []
    for gain in compared["differences"]:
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
        sets.append(Measured.of(held["metrics"], result["measure"], test.rows, test.verdict, held["model"]))
    if test and test.metrics:
        sets.append(on_own_rows(result))
    return [metric_table(each) for each in sets if each.metrics]


def metric_table(measured: Measured) -> TextTable:
    rows = []
    for name, figure in measured.metrics.items():
        spell = spelling_of(name)
        plain = [spell(figure[key]) if key in figure else "" for key in ("observed", "true")]
        rows.append([title_of(name), brief(figure, spell), *plain, figure["source"]])
    title = capitalised(f"{quoted(measured.name)} " * bool(measured.name) + f"on the {measured.rows}")
    return filled_table(title, ["", "True", "Observed", "Truth", "Source"], rows, "True")


def tag(measured: Measured) -> str:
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
