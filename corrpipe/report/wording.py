"""A result in plain sentences. The terminal and the HTML page say the same things.

The wording follows the figures, never the name of a plugin. An `uncertain` figure is only ever a range.
"""

from collections.abc import Mapping

from corrpipe.glossary import RATES, UNLABELLED_CLAIMS, phrase_of
from corrpipe.report.formatting import Json, decimal, level, percent, span, with_span
from corrpipe.tables.names import counted

#: What the noise figures rest on, by verdict.
MEANINGS = {
    "given": "The noise figures rest on what you supplied, and are only as good as that.",
    "estimated": "The noise was estimated from the data, assuming that the clearest rows of each class are "
    "certain and that the noise ignores the features.",
    "uncertain": "What is open is shown as a range. The ranges hold only if the noise ignores the features; "
    "if it does not, the truth can lie far outside them.",
    "verified": "The noise figures rest on a sample of checked rows, with no assumption about the noise.",
}


#: The same where labellers' agreement shows the noise.
_BY_VOTES = {
    "estimated": "The noise was estimated from the votes, assuming that the labellers err independently.",
    "uncertain": "What is open is shown as a range. A mistake that most labellers share can lie outside it.",
}
#: The values of a figure's `among` that leave some training rows out.
PARTS = ("rows with a vote", "labelled rows")


def has_votes(result: Json) -> bool:
    """Whether the result's `noise_by` lists labellers, and not sources of labels."""
    return len(result.get("noise_by", ())) > 1 and "auc_within_strata" not in result


def meaning(result: Json) -> str:
    """A sentence on what the result's verdict means."""
    return (_BY_VOTES if has_votes(result) else {}).get(result["verdict"]) or MEANINGS[result["verdict"]]


def is_uncertain(result: Json) -> bool:
    return bool(result["verdict"] == "uncertain")


def as_tested(result: Json) -> Json:
    """The result, with the verdict of its test rows in place of its own."""
    return {**result, "verdict": result["test"].get("verdict") or result["verdict"]}


def test_verdict(result: Json) -> str:
    """A sentence on the verdict of the test rows, if it differs from the run's."""
    if "test" not in result or (verdict := as_tested(result)["verdict"]) == result["verdict"]:
        return ""
    why = {
        "verified": "They are judged by their true labels.",
        "estimated": "No sample of them was checked, so that assumes that the noise ignores the features.",
    }
    if verdict == "verified" and result["test"].get("checked"):
        return f"The test figures are verified, by {counted(result['test']['checked'], 'checked test row')}."
    return f"The verdict on the test rows is {verdict}. {why.get(verdict, 'A warning says why.')}"


def is_open(result: Json, name: str) -> bool:
    """Whether to show a rate only as a range: it is uncertain, or rests on a range that the user gave."""
    rate = result["noise"][name]
    if rate.get("source") == "given":
        return bool(rate["high"] - rate["low"] > 1e-9) and _names_a_range(result["params"])
    return bool(rate.get("source") == "uncertain")


def is_open_metric(rows: Json, name: str) -> bool:
    """Whether to show a metric of a result, or of its test rows, only as a range."""
    return "uncertain" in (rows.get("verdict"), (rows["metrics"].get(name) or {}).get("source"))


def is_ruled_out(rate: Json | None) -> bool:
    """Whether a rate is known to be zero."""
    return rate is not None and rate["high"] < 1e-12


def main_rates(result: Json) -> list[str]:
    """The two rates that describe the noise best, less any that is known to be zero."""
    noise = result["noise"]
    pair = ("rho_pos", "rho_neg") if noise.get("rho_pos") and noise.get("rho_neg") else ("alpha", "beta")
    return [name for name in pair if noise.get(name) and not is_ruled_out(noise[name])]


def noise_found(result: Json) -> str:
    """One sentence on how noisy the labels are."""
    names = main_rates(result) or [name for name in ("prior",) if result["noise"].get(name)]
    claims = [_claim(result, name) for name in names]
    found = ", and ".join(claims) or "no label is taken to be wrong"
    if not is_uncertain(result):
        return _sentence(found)
    if not main_rates(result):
        return f"The labels alone cannot tell how many rows are positive. {_sentence(found)}"
    unless = (
        "Unless most labellers share a mistake" if has_votes(result) else "If the noise ignores the features"
    )
    return f"The labels alone cannot tell how noisy they are. {unless}, {found}."


def prior_found(result: Json) -> str:
    """A sentence on the true share of positives, unless `noise_found` has given it."""
    if not result["noise"].get("prior"):
        return "The true share of positives cannot be known from these data, nor can what depends on it."
    return _sentence(_claim(result, "prior")) if main_rates(result) else ""


def quality(result: Json) -> str:
    """One sentence on how good the model is: on the test rows, if there are any."""
    test = result.get("test")
    on_test = test and test["metrics"].get("auc")
    auc = on_test or result["metrics"].get("auc")
    if not auc:
        return ""
    result = as_tested(result) if on_test else result
    where = f"on the {counted(result['test']['rows'], 'test row')}, " if on_test else ""
    whose = f" of '{result['comparison']['names'][0]}'" if "comparison" in result else ""
    if is_uncertain(result):
        found = f"could be anywhere from {span(auc)}" if " to " in span(auc) else f"could be {span(auc)}"
    else:
        found = f"is about {with_span(auc)}"
    observed = auc.get("observed")
    differs = observed is not None and (is_uncertain(result) or decimal(observed) != decimal(auc["value"]))
    against = f"; against the given labels it is {decimal(observed)}" if differs else ""
    return _sentence(f"{where}the true AUC{whose} {found}{against}")


def threshold(result: Json) -> str:
    """A sentence on the threshold in use, and on why it was chosen."""
    used, best = result["threshold"], result["best_threshold"]
    name = phrase_of(result["correction"]["measure"])
    why = (
        f"the safest for {name} over the plausible noise" if is_uncertain(result) else f"the best for {name}"
    )
    rule = f"Rows that score at least {level(used)} are predicted positive"
    if used == best:
        return f"{rule}; that threshold is {why}."
    return f"{rule}, as you set; {level(best)} would be {why}."


def correction(result: Json) -> str:
    """A sentence on whether the corrected threshold beats the uncorrected one, or the caller's own."""
    gain, name = result["correction"], phrase_of(result["correction"]["measure"])
    if result["threshold"] == result["best_threshold"]:
        change = "correcting"
        against = f"the uncorrected threshold of {level(result['uncorrected_threshold'])}"
        helped, hurt, same = "helped", "hurt", "made no difference"
    else:
        change, against = "moving to it", "your threshold"
        helped, hurt, same = "would help", "would hurt", "would make no difference"
    if max(abs(gain["low"]), abs(gain["high"])) < 1e-9:
        return _sentence(f"{change} {same}: {name} is the same as at {against}")
    if gain["low"] > 0:
        return _sentence(f"{change} {helped}: {name} is better by {_amount(result, gain)} than at {against}")
    if gain["high"] < 0:
        loss = _amount(result, _negated(gain))
        return _sentence(f"{change} {hurt}: {name} is worse by {loss} than at {against}")
    return f"It is not clear that {change} {helped}: {name} is {_either_way(gain)} than at {against}."


def comparison(result: Json) -> list[str]:
    """Sentences on which of two evaluated scores is better, and on their difference in each measure."""
    if "comparison" not in result:
        return []
    compared = result["comparison"]
    first, second = (f"'{name}'" for name in compared["names"])
    if compared["better"] is None:
        lines = [f"The scores {first} and {second} cannot be told apart."]
    else:
        winner, loser = (first, second) if compared["better"] == compared["names"][0] else (second, first)
        truly = "appears" if is_uncertain(result) else "is truly"
        lines = [f"The score {winner} {truly} better than {loser}."]
    for gain in compared["differences"]:
        start = f"In {phrase_of(gain['measure'])},"
        if gain["low"] > 0:
            lines.append(f"{start} {first} leads by {_amount(result, gain)}.")
        elif gain["high"] < 0:
            lines.append(f"{start} {second} leads by {_amount(result, _negated(gain))}.")
        else:
            lines.append(f"{start} {first} is {_either_way(gain)}.")
    return lines


def checked(result: Json) -> str:
    """Sentences on what the checks found, and on what they changed."""
    if "checked" not in result:
        return ""
    rows = result["checked"]
    looks = _second_looks(rows)
    if not rows["rows"]:
        return looks.strip()
    found = f"Of {counted(rows['rows'], 'checked row')}, {rows['wrong']:,} had a wrong label."
    if not rows["sampled"]:
        return f"{found} They are not a random sample, so they only correct those labels.{looks}"
    if rows["sampled"] < rows["rows"]:
        found += f" The estimates use the {rows['sampled']:,} that were drawn at random."
    verb = "contradict" if rows["contradicts_noise_model"] else "do not contradict"
    found = f"{found} They {verb} the noise model."
    if gain := rows.get("gain"):
        change = f"{gain['value']:+.3f} ({span(gain)})"
        found += f" They taught the model too, which changed its true AUC by {change}."
    elif result["verdict"] == "verified" and result["importance"]:
        found += " They show no pattern of errors in the features, so they leave the ranking as it was."
    if (assumed := rows.get("if_no_wrong_positive")) and assumed.get("prior"):
        prior = assumed["prior"]
        share = f"{percent(prior['value'])} are positive ({span(prior, percent)})"
        found += f" If no labelled positive is wrong, {share}."
    return found + looks


def _second_looks(rows: Json) -> str:
    if not rows.get("looked_again"):
        return ""
    tied = f", and left {rows['unsettled']:,} unsettled" if rows["unsettled"] else ""
    again = counted(rows["looked_again"], "row")
    return f" The checkers agreed on {rows['agreed']:,} of {again} seen again{tied}."


def subgroups(result: Json) -> list[str]:
    """Sentences on what the subgroups' figures assume, and on which of them differ from the rest."""
    if "subgroups" not in result:
        return []
    lines = []
    if result["verdict"] != "verified" and "auc_within_strata" not in result:
        lines.append(
            "The subgroups' figures assume one noise for all. Checked rows, or noise.by, would test that."
        )
    apart = [
        f"{each['column']} {each['value']!r} ({', '.join(each['differs'])})"
        for each in result["subgroups"]
        if each["differs"]
    ]
    if apart:
        return [*lines, f"These subgroups differ from the rest by more than chance: {'; '.join(apart)}."]
    return [*lines, "No subgroup can be shown to differ from the rest."]


def _names_a_range(params: Json, prefix: str = "") -> bool:
    """Whether the user gave a noise rate as a range. `params` may have dotted keys, or be nested."""
    for name, value in params.items():
        key = f"{prefix}{name}"
        if key.startswith("noise.") and key.endswith(".low"):
            return True
        if isinstance(value, Mapping) and _names_a_range(value, f"{key}."):
            return True
    return False


def _claim(result: Json, name: str) -> str:
    rate, claim = result["noise"][name], RATES[name].claim
    wrong_positives = result["noise"].get("rho_neg" if name == "rho_pos" else "alpha")
    if name in UNLABELLED_CLAIMS and is_ruled_out(wrong_positives):
        claim = UNLABELLED_CLAIMS[name]
    if rate.get("among") in PARTS and result["noise"].get("rho_pos"):
        claim = claim.replace("population is", f"{rate['among']} are")
    if " to " not in span(rate, percent):
        return f"{percent(rate['low'])} {claim}"
    if is_open(result, name):
        return f"anywhere from {span(rate, percent)} {claim}"
    return f"about {percent(rate['value'])} {claim} ({span(rate, percent)})"


def _amount(result: Json, gain: Json) -> str:
    return span(gain) if is_uncertain(result) else with_span(gain)


def _either_way(gain: Json) -> str:
    return f"between {decimal(-gain['low'])} worse and {decimal(gain['high'])} better"


def _negated(gain: Json) -> Json:
    return {"value": -gain["value"], "low": -gain["high"], "high": -gain["low"]}


def _sentence(text: str) -> str:
    return f"{text[0].upper()}{text[1:]}."
