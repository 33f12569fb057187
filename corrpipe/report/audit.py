"""A result with no model, in sentences and tables. The terminal and the HTML page say the same things."""

from collections.abc import Sequence

from corrpipe.inference.messages import ALL_GIVEN, CHECKED
from corrpipe.report import gaps, wording
from corrpipe.report.formatting import Json, brief, fine_percent, span
from corrpipe.report.text_tables import TextTable, filled_table
from corrpipe.tables.names import counted, listed, shortened

#: A range that is wider than this is put in words, since its ends say nothing.
ANYTHING = 0.95
#: In a narrow ranking, a longer list of the subgroups that one is above is given as their number.
ABOVE_LENGTH = 20
SHARED_MISTAKE = "A mistake that most labellers share can lie outside that range."


def rate(result: Json) -> str:
    """The answer: the true share of positives, beside the labels' own."""
    prior = result["noise"]["prior"]
    what = (
        f"true share of {listed([result['positive_label']]) if 'positive_label' in result else 'positives'}"
    )
    if prior.get("among") in wording.PARTS:
        what += f" among the {prior['among']}"
    if is_unknown(prior):
        found = f"The {what} cannot be told."
    elif wording.is_open(result, "prior"):
        found = f"The {what} could be anywhere from {span(prior, fine_percent)}."
    else:
        reach = span(prior, fine_percent)
        found = f"The {what} is {fine_percent(prior['value'])}{f' ({reach})' * (' to ' in reach)}."
    if "observed" not in prior:
        return found
    who = "majority says" if wording.has_votes(result) else "labels say"
    return f"{found} The {who} {fine_percent(prior['observed'])}."


def basis(result: Json) -> list[str]:
    """What the answer rests on, the weightiest sentence first. What a warning says is left to that."""
    warned = " ".join(each["message"] for each in result["warnings"])
    found = [each for each in result["reasons"] if each not in warned and each != CHECKED]
    if wording.is_uncertain(result) and _names_earlier_rates(result["params"]):
        found = found[1:] + found[:1]  # Why they are in doubt matters more than what they assume.
    elif wording.has_votes(result) and result["noise"]["prior"]["source"] == "uncertain":
        found.insert(0, SHARED_MISTAKE)
    if ALL_GIVEN in found:
        found[found.index(ALL_GIVEN)] = "It rests on the rates that you gave, and is only as good as those."
    if (checked := result.get("checked")) and checked["rows"]:
        wrong = "the majority was wrong on {:,}" if wording.has_votes(result) else "{:,} had a wrong label"
        sentence = f"Of {counted(checked['rows'], 'checked row')}, {wrong.format(checked['wrong'])}"
        if CHECKED in result["reasons"] and checked["sampled"] < checked["rows"]:
            sentence += f"; the figures use the {checked['sampled']:,} drawn at random"
        found.insert(0 if CHECKED in result["reasons"] else 1, f"{sentence}.")
    return found


def is_unknown(*priors: Json) -> bool:
    """Whether any of these could be anything. A subgroup's range says nothing if the table's does not."""
    return any(each["high"] - each["low"] > ANYTHING for each in priors)


def has_rates(result: Json) -> bool:
    """Whether the labellers' rates are worth a table. In an uncertain run, only votes can rank them."""
    return wording.has_votes(result) if wording.is_uncertain(result) else "noise_by" in result


def ranking_table(result: Json, column: str, narrow: bool = False) -> TextTable:
    """A column's subgroups from the highest true share down. A `narrow` table lacks their noise rates."""
    own_rates = not narrow and (result["verdict"] == "verified" or "auc_within_strata" in result)
    whole, rows = result["noise"]["prior"], []
    for group in gaps.rankings(result)[column]:
        noise, below = group["noise"], gaps.surely_below(result, group)
        prior, above = noise["prior"] or {}, ", ".join(below)
        if narrow and len(above) > ABOVE_LENGTH:
            above = f"{len(below)} others" if below[1:] else shortened(above, ABOVE_LENGTH)
        rows.append(
            [
                group["value"],
                f"{group['rows']:,}",
                brief(prior, fine_percent) * (not is_unknown(prior, whole)) if prior else "too few rows",
                fine_percent(prior["observed"]) if "observed" in prior else "",
                *(brief(noise[name]) * own_rates for name in ("rho_pos", "rho_neg")),
                above,
            ]
        )
    header = ["", "Rows", "True share", "Labels say", "Misses", "False alarms", "Truly above"]
    return filled_table(column, header, rows, "True share")


def audits_table(audits: Sequence[Json]) -> TextTable:
    """The audits that `corrpipe compare` lists, each with its true share of positives, or of wrong labels."""
    rows = []
    for each in audits:
        prior, wrong = each["noise"]["prior"] or {}, each["noise"]["mislabelled"]
        rows.append(
            [
                f"{each['name']}\n{each['run_id'][:8]}",
                brief(prior, fine_percent) if prior and not is_unknown(prior) else "?" * (not wrong),
                fine_percent(prior["observed"]) if "observed" in prior else "",
                brief(wrong, fine_percent),
                each["verdict"] + "\nfails require" * (each["require"] == "failed"),
            ]
        )
    return filled_table(
        "Audits", ["", "True share", "Labels say", "Wrong labels", "Verdict"], rows, "True share"
    )


def caution(result: Json) -> str:
    """A sentence on what the subgroups' figures lack or assume, if anything."""
    if not (groups := result.get("subgroups")):
        return ""
    if wording.is_uncertain(result):
        return "The order is the labels' own, and they may favour a subgroup. Checks would tell."
    if result["verdict"] == "verified":
        is_short = any(each["verdict"] == "uncertain" and each["noise"]["prior"] for each in groups)
        return "A subgroup with too few checks has only a range." * is_short
    if _names_earlier_rates(result["params"]):
        is_open = any(each["prior"]["source"] == "uncertain" for each in result.get("differences", ()))
        return "Some subgroups have no checked rates that fit, so their gaps are left open." * is_open
    if "auc_within_strata" in result:
        return ""
    return "This assumes that the labels err alike in every subgroup. Checks would tell."


def _names_earlier_rates(params: Json) -> bool:
    """`params` may have dotted keys, or be nested."""
    return "noise.rates_from" in params or (
        isinstance(noise := params.get("noise"), dict) and "rates_from" in noise
    )
