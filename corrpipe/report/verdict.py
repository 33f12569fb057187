"""What a result rests on: its verdict with the meaning and the reasons, and what any checks found."""

from collections.abc import Sequence

from corrpipe.inference.messages import ALL_GIVEN, CHECKED
from corrpipe.report import status
from corrpipe.report.figures import has_votes, is_uncertain, is_verified, main_rates, on_test_rows
from corrpipe.report.formatting import Json, sentences_of, span, stated
from corrpipe.report.own_words import POSITIVE, in_own_words
from corrpipe.report.presenter import Topic
from corrpipe.tables.names import counted

HEADING = "Verdict"
#: What each verdict means.
MEANINGS = {
    "given": "It rests on what you supplied, and is only as good as that.",
    "estimated": "From the labels alone, this assumes that the clearest rows of each class are certain, and "
    "that wrong labels do not depend on the other columns.",
    "uncertain": "If wrong labels depend on the other columns, the truth can lie far outside these ranges.",
    "verified": "It rests on a random sample of checked rows, with no assumption about the noise.",
}
#: The same where the labellers' agreement shows the noise.
_BY_VOTES = {
    "estimated": "From the votes alone, this assumes that the labellers err independently.",
    "uncertain": "A mistake that most labellers share can lie outside these ranges.",
}
#: The commonest reason for "uncertain", without the figures that the details give.
_OVERLAP = "The classes overlap, so the labels alone cannot tell how wrong they are."


def topic(result: Json, sentences: Sequence[str]) -> Topic:
    """The verdict, with that of any test rows if it differs. The first sentence is never parted from it."""
    verdict, test = result["verdict"], on_test_rows(result)
    opening = f"{verdict}."
    if test and test.metrics and test.verdict != verdict:
        checks = result["test"].get("checked")
        by = f"checks of {checks:,} of them" if checks else "their true labels"
        why = ", since no sample of them was checked" * (verdict == "verified")
        opening = f"{verdict}, but the test rows' figures are {test.verdict}{why}."
        if test.verdict == "verified":
            opening = f"verified on the test rows, by {by}. The rest is {verdict}."
    said = list(filter(None, sentences))
    return Topic(HEADING, [" ".join([opening, *said[:1]]), *said[1:]])


def meaning(result: Json) -> str:
    return (_BY_VOTES if has_votes(result) else {}).get(result["verdict"]) or MEANINGS[result["verdict"]]


def basis(result: Json, word: str = POSITIVE) -> list[str]:
    """What the verdict means, and its first reason where that adds to it."""
    if is_verified(result):
        return [sample(result), meaning(result) * (result["verdict"] != "verified")]
    if result["verdict"] == "estimated":
        return [meaning(result), sample(result)]
    if result["verdict"] == "given":
        return [meaning(result), sample(result), *reasons(result, word)[:1]]
    # Where no label can be wrong, as with positives alone, there is no noise to assume anything of.
    return [doubt(reasons(result, word)), meaning(result) * bool(main_rates(result)), sample(result)]


def doubt(found: Sequence[str]) -> str:
    """The first of the reasons for the verdict "uncertain". If none is left, the warnings have them all."""
    if not found:
        return "A warning says why."
    return _OVERLAP if "cannot be told from overlap" in found[0] else found[0]


def reasons(result: Json, word: str = POSITIVE) -> list[str]:
    """The reasons for the verdict that no warning gives. Two that end alike become one sentence."""
    warned = " ".join(each["message"] for each in result["warnings"])
    found = [each for each in result["reasons"] if each not in warned and each not in (CHECKED, ALL_GIVEN)]
    for at in reversed(range(len(found) - 1)):
        (start, so, end), later = found[at].partition(", so "), found[at + 1]
        if so and later.endswith(so + end):
            found[at : at + 2] = [f"{start}, and {later[0].lower()}{later[1:]}"]
    return [in_own_words(each, word) for each in found]


def sample(result: Json) -> str:
    """A sentence on what the checks found, and on whether they were a random sample."""
    if not (checked := result.get("checked")) or not checked["rows"]:
        return ""
    wrong = "the majority was wrong on {:,}" if has_votes(result) else "{:,} had a wrong label"
    found = f"Of {counted(checked['rows'], 'checked row')}, {wrong.format(checked['wrong'])}"
    if not checked["sampled"]:
        return f"{found}; they are not a random sample, so they only correct those labels."
    if is_verified(result) and checked["sampled"] < checked["rows"]:
        return f"{found}; the figures use the {checked['sampled']:,} drawn at random."
    return f"{found}."


def about_the_checks(result: Json) -> list[str]:
    """Sentences on what else the checks showed: of the model, of the checkers, and of the noise model."""
    checked, lines = result.get("checked") or {}, []
    if gain := checked.get("gain"):
        lines.append(
            f"The checks also taught the model: its true AUC moved by {gain['value']:+.3f} ({span(gain)})."
        )
    if prior := (checked.get("if_no_wrong_positive") or {}).get("prior"):
        lines.append(f"If no positive label is wrong, the true share is {stated(prior)}.")
    if checked.get("looked_again"):
        tied = f", and left {checked['unsettled']:,} unsettled" * bool(checked["unsettled"])
        again = counted(checked["looked_again"], "row")
        lines.append(f"The checkers agreed on {checked['agreed']:,} of {again} seen again{tied}.")
    if superseded := status.superseded(result):
        # What they advise is another noise model, which is no longer needed either.
        found = [
            each for message in superseded for each in sentences_of(message) if not each.startswith("If ")
        ]
        lines.append(" ".join(["The checks replace the noise model, which would not have fitted.", *found]))
    return lines


def tag(result: Json) -> str:
    """The verdict and what it rests on, in a few words."""
    checks, test = (result.get("checked") or {}).get("sampled"), on_test_rows(result)
    bases = {"given": "what you supplied", "estimated": "no checks", "uncertain": "ranges only"}
    own = (
        counted(checks, "checked row")
        if checks and not is_uncertain(result)
        else bases.get(result["verdict"])
    )
    found = result["verdict"] + f": {own}" * bool(own)
    if test and test.metrics and test.verdict != result["verdict"]:
        return f"test rows {test.verdict}; the rest {result['verdict']}"
    return str(found)
