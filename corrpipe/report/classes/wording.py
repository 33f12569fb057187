"""A result with classes in plain sentences. Each figure goes by its own source, not by the verdict."""

from collections.abc import Sequence

from corrpipe.report import verdict
from corrpipe.report.figures import has_model, has_votes, is_uncertain, own_rows
from corrpipe.report.formatting import Json, is_open, quoted, stated
from corrpipe.report.labellers import worst_of
from corrpipe.report.noise import is_unknown
from corrpipe.report.presenter import Aside
from corrpipe.report.subgroups import NOT_TESTED
from corrpipe.tables.names import counted, listed, shortened

#: A class is called confused with another if at least this share of it gets the other's label, by the low
#: end of the interval. Among up to 2,450 pairs, many an interval would clear 0 by chance.
LEAST_CONFUSION = 0.02
#: Two names of this length, with a figure, fit on one line.
NAME_LENGTH = 16
#: A sentence names this many classes, and counts the rest.
MOST_NAMED = 3
#: The summary states this many confusions.
MOST_CONFUSIONS = 2


def wrong_labels(result: Json) -> str:
    """A sentence on how many of the labels are wrong."""
    figure, rows = result["noise"]["mislabelled"], own_rows(result)
    whose = "majority votes" if has_votes(result) else "labels"
    if is_open(figure) and tells_nothing(result):
        return f"On the {rows}, how many of the {whose} are wrong cannot be told."
    return f"On the {rows}, {stated(figure)} of the {whose} {'may be' if is_open(figure) else 'are'} wrong."


def confused_pairs(result: Json) -> list[tuple[int, int]]:
    """The places of a true class and a wrong label that it surely gets, the surest first."""
    lows = {
        (true, given): cell["low"]
        for true, row in enumerate(result["noise_matrix"])
        for given, cell in enumerate(row)
        if true != given and not is_open(cell) and cell["low"] >= LEAST_CONFUSION
    }
    return sorted(lows, key=lambda pair: -lows[pair])


def confusions(result: Json) -> list[str]:
    """A sentence for each of the surest confusions, and one that counts the others."""
    names, pairs = [quoted(each["name"], NAME_LENGTH) for each in result["classes"]], confused_pairs(result)
    lines = [
        f"{stated(result['noise_matrix'][true][given])} of true {names[true]} is labelled {names[given]}."
        for true, given in pairs[:MOST_CONFUSIONS]
    ]
    if others := pairs[MOST_CONFUSIONS:]:
        return [*lines, f"The noise matrix marks {counted(len(others), 'more confusion')}."]
    return lines or ["No two classes can be shown to be confused."] * (
        len(_open_classes(result)) < len(names)
    )


def basis(result: Json) -> list[str]:
    """What the figures rest on. It names the uncertain classes, unless all or none are uncertain."""
    names, count = _open_classes(result), len(result["classes"])
    if not is_uncertain(result):
        return verdict.basis(result)
    if len(names) in (0, count):
        meaning = verdict.meaning(result) * (not tells_nothing(result))
        return [_without_names(result, verdict.doubt(result)), meaning, verdict.sample(result)]
    some = _some([quoted(each["name"], NAME_LENGTH) for each in classes(result) if each["name"] in names])
    assumed = "the labellers err independently" if has_votes(result) else "the noise ignores the features"
    return [
        f"Of the {count} classes, {some} {'have' if names[1:] else 'has'} only a range.",
        verdict.sample(result) or f"Even the ranges assume that {assumed}.",
        Aside(_without_names(result, verdict.doubt(result))),
    ]


def reasons(result: Json) -> list[str]:
    return [_without_names(result, each) for each in verdict.reasons(result)]


def _without_names(result: Json, reason: str) -> str:
    """A reason without its list of the uncertain classes, which the verdict has named."""
    if not (names := _open_classes(result)):
        return reason
    if len(names) == len(result["classes"]):
        return reason.replace(listed(names), "each class")
    return reason.replace(listed(names), "those classes" if names[1:] else "that class")


def worst_labeller(result: Json) -> str:
    """A sentence on the labeller who is right least often."""
    if not has_votes(result):
        return ""
    return worst_of(labellers(result), "labellers")


def classes(result: Json) -> list[Json]:
    """The classes from the most mislabelled down. One that has only a range goes by its middle."""

    def share(figure: Json) -> float:
        return float((figure["low"] + figure["high"]) / 2 if is_open(figure) else figure["value"])

    return sorted(result["classes"], key=lambda each: -share(each["mislabelled"]))


def labellers(result: Json) -> list[Json]:
    """The labellers from the worst up, by the high end of their accuracy, since a few votes say little."""
    return sorted(result.get("noise_by", ()), key=lambda each: each["accuracy"]["high"])


def odd_subgroups(result: Json) -> str:
    """A sentence that names any subgroups that differ from the rest, or says that none was tested."""
    groups = [each for each in result.get("subgroups", ()) if each["differs"]]
    names = [
        f"{shortened(each['column'], NAME_LENGTH)} {quoted(each['value'], NAME_LENGTH)}" for each in groups
    ]
    if {each["verdict"] for each in result.get("subgroups", ())} == {"uncertain"}:
        return NOT_TESTED
    return f"Unlike the other rows: {_some(names)}." if names else ""


def tells_nothing(result: Json) -> bool:
    """Whether the range of wrong labels is too wide to quote, or rests on one column of labels alone."""
    has_evidence = has_model(result) or has_votes(result) or "checked" in result
    return is_unknown(result["noise"]["mislabelled"]) or not has_evidence


def _open_classes(result: Json) -> list[str]:
    return [each["name"] for each in result["classes"] if is_open(each["mislabelled"])]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + f" and {len(names) - MOST_NAMED} more" * (len(names) > MOST_NAMED)
