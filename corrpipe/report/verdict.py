"""What a result rests on: its verdict with the meaning and the reasons, and what any checks found."""

from collections.abc import Sequence

from corrpipe.inference import messages
from corrpipe.report import status
from corrpipe.report.figures import has_votes, is_uncertain, is_verified, main_rates, on_test_rows
from corrpipe.report.formatting import Json, sentences_of, span, stated
from corrpipe.report.own_words import POSITIVE, in_own_words
from corrpipe.report.presenter import Aside, Topic
from corrpipe.structure.crowd_estimate import AGREEMENT, VOTED
from corrpipe.tables.names import counted

HEADING = "Verdict"
#: What each verdict means.
MEANINGS = {
    "given": "It rests on what you supplied, and is only as good as that.",
    "estimated": "From the labels alone, this assumes that the clearest rows of each class are certain, and "
    "that wrong labels do not depend on the other columns.",
    "uncertain": "Real mistakes often follow the other columns, and the truth can then lie far outside these "
    "ranges.",
    "verified": "It rests on a random sample of checked rows, with no assumption about the noise.",
}
#: The same where the labellers' agreement shows the noise.
_BY_VOTES = {
    "estimated": "From the votes alone, this assumes that the labellers err independently.",
    "uncertain": "A mistake that most labellers share can lie outside these ranges.",
}
#: The commonest reason for "uncertain", without the figures that the details give.
_OVERLAP = "Without checks, wrong labels look like overlap between the classes."
#: How the reasons start or end that cast no doubt, and that a summary can do without.
_NEUTRAL_STARTS = (messages.REFERENCE, AGREEMENT, VOTED.partition("{")[0])
_NEUTRAL_ENDS = (messages.CAN_BE_READ, "for its noise to be read.")


def topic(result: Json, sentences: Sequence[str]) -> Topic:
    """The verdict, with that of any test rows if it differs. The first sentence is never parted from it."""
    verdict, test = result["verdict"], on_test_rows(result)
    opening = f"{verdict}."
    if test and test.metrics and test.verdict != verdict:
        checks = result["test"].get("checked")
        by = f"checks of {checks:,} of them" if checks else "their true labels"
        why = ""
        if test.verdict == "estimated":
            why = ": they assume that wrong labels do not depend on the other columns"
        opening = f"{verdict}, but the test rows' figures are {test.verdict}{why}."
        if test.verdict == "verified":
            opening = f"verified on the test rows, by {by}. The rest is {verdict}."
    said = list(filter(None, sentences))
    return Topic(HEADING, [" ".join([opening, *said[:1]]), *said[1:]])


def meaning(result: Json) -> str:
    return (_BY_VOTES if has_votes(result) else {}).get(result["verdict"]) or MEANINGS[result["verdict"]]


def basis(result: Json, word: str = POSITIVE) -> list[str]:
    """What the verdict rests on, with any doubt and what any checks found."""
    if is_verified(result):
        return [sample(result)] if result["verdict"] == "verified" else [sample(result), meaning(result)]
    if is_uncertain(result):
        # Where no label can be wrong, as with positives alone, there is no noise to assume anything of.
        return [doubt(result, word), meaning(result) if main_rates(result) else "", sample(result)]
    cautions = [each if each == messages.BY_RULE else Aside(each) for each in _cautions(result)]
    return [meaning(result), sample(result), *(type(each)(in_own_words(each, word)) for each in cautions[:2])]


def doubt(result: Json, word: str = POSITIVE) -> str:
    """The first reason why the verdict is "uncertain", unless a warning gives one."""
    found = _cautions(result)
    if not found or any(each in _warned(result) for each in result["reasons"]):
        return "A warning says why."
    return _OVERLAP if found[0].endswith(messages.OVERLAP) else in_own_words(found[0], word)


def _cautions(result: Json) -> list[str]:
    return [
        each
        for each in reasons(result)
        if not each.startswith(_NEUTRAL_STARTS) and not each.endswith(_NEUTRAL_ENDS)
    ]


def _warned(result: Json) -> str:
    return " ".join(each["message"] for each in result["warnings"])


def reasons(result: Json, word: str = POSITIVE) -> list[str]:
    """The reasons for the verdict that no warning gives. Two that end alike become one sentence."""
    said = " ".join([_warned(result), messages.CHECKED, messages.ALL_GIVEN])
    found = [each for each in result["reasons"] if each not in said]
    for at in reversed(range(len(found) - 1)):
        (start, so, end), later = found[at].partition(", so "), found[at + 1]
        if so and later.endswith(so + end):
            found[at : at + 2] = [f"{start}, and {later[0].lower()}{later[1:]}"]
    return [in_own_words(each, word) for each in found]


def sample(result: Json) -> str:
    """A sentence on what the checks found, and on whether they were a random sample."""
    if not (checked := result.get("checked")) or not checked["rows"]:
        return ""
    wrong = "{:,} had a wrong majority" if has_votes(result) else "{:,} had a wrong label"
    rows, wrong = counted(checked["rows"], "checked row"), wrong.format(checked["wrong"])
    found = f"The figures rest on {rows}, of which {wrong}" if is_verified(result) else f"Of {rows}, {wrong}"
    if not checked["sampled"]:
        return f"{found}; they are not a random sample, so they only correct those labels."
    if is_verified(result) and checked["sampled"] < checked["rows"]:
        return f"{found}; they use the {checked['sampled']:,} drawn at random."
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
        caution = (
            "The checks replace the noise model, which does not fit, so do not reuse these rates elsewhere."
        )
        lines.append(" ".join([caution, *found]))
    return lines


def tag(result: Json) -> str:
    """The verdict and what it rests on, in a few words."""
    verdict, test = result["verdict"], on_test_rows(result)
    if test and test.metrics and test.verdict != verdict:
        return f"test rows {test.verdict}; the rest {verdict}"
    if is_verified(result) and (checks := result.get("checked", {}).get("sampled")):
        return f"{verdict}: {counted(checks, 'checked row')}"
    bases = {"given": "what you supplied", "estimated": "from the labels", "uncertain": "ranges only"}
    return f"{verdict}: {bases[verdict]}" if verdict in bases else str(verdict)
