"""A result with classes in plain sentences. Each figure goes by its own source, not by the verdict."""

from collections.abc import Sequence

from corrpipe.glossary import phrase_of
from corrpipe.inference.messages import CHECKED
from corrpipe.report import status
from corrpipe.report.formatting import Json, abridged, brief, decimal, percent, span
from corrpipe.tables.names import counted, listed, shortened

#: A class is called confused with another if at least this share of it gets the other's label, by the low
#: end of the interval. Among up to 2,450 pairs, many an interval would clear 0 by chance.
LEAST_CONFUSION = 0.02
#: Two names of this length, with a figure, fit on one line.
NAME_LENGTH = 16
#: A sentence names this many classes, and counts the rest.
MOST_NAMED = 3
#: A range that is wider than this is put in words, since its ends say nothing.
ANYTHING = 0.9
SHARED_MISTAKE = "A mistake that most labellers share can lie outside the ranges."


def is_open(figure: Json) -> bool:
    """Whether to show a figure only as a range."""
    return bool(figure.get("source") == "uncertain")


def is_unknown(figure: Json) -> bool:
    """Whether a share could be almost anything."""
    return bool(figure["high"] - figure["low"] > ANYTHING)


def wrong_labels(result: Json) -> str:
    """A sentence on how many of the labels are wrong."""
    figure = result["noise"]["mislabelled"]
    whose = "majority votes" if has_votes(result) else "training labels" if "test" in result else "labels"
    if not is_open(figure):
        return f"About {brief(figure)} of the {result['rows']:,} {whose} are wrong."
    if _tells_nothing(result):
        return f"How many of the {result['rows']:,} {whose} are wrong cannot be told."
    return f"Anywhere from {span(figure, percent)} of the {result['rows']:,} {whose} could be wrong."


def confused_pairs(result: Json) -> list[tuple[int, int]]:
    """The places of a true class and a wrong label that it surely gets, the surest first."""
    lows = {
        (true, given): cell["low"]
        for true, row in enumerate(result["noise_matrix"])
        for given, cell in enumerate(row)
        if true != given and not is_open(cell) and cell["low"] >= LEAST_CONFUSION
    }
    return sorted(lows, key=lambda pair: -lows[pair])


def confusions(result: Json, most: int, length: int = NAME_LENGTH) -> list[str]:
    """A sentence for each of the `most` surest confusions, and one that counts the others."""
    names, pairs = [_quoted(each["name"], length) for each in result["classes"]], confused_pairs(result)
    most += len(pairs) == most + 1  # The last one takes no more room than its count.
    lines = [
        f"{brief(result['noise_matrix'][true][given])} of true {names[true]} is labelled {names[given]}."
        for true, given in pairs[:most]
    ]
    if len(pairs) > most:
        return [*lines, f"The noise matrix marks {counted(len(pairs) - most, 'more confusion')}."]
    if not pairs and len(_open_classes(result)) < len(names):
        return ["No two classes can be shown to be confused."]
    return lines


def quality(result: Json) -> str:
    """Sentences on the model's target measure: on the test rows, if they give it."""
    name = result["measure"]
    on_test = result.get("test", {}).get("metrics", {}).get(name)
    if not (figure := on_test or result["metrics"].get(name)):
        return ""
    rows = f"the {counted(result['test']['rows'], 'test row')}" if on_test else "these rows"
    spell = decimal if name == "f1" else percent
    found = (
        f"could be anywhere from {span(figure, spell)}" if is_open(figure) else f"is {brief(figure, spell)}"
    )
    seen = f" Against the labels it is {spell(figure['observed'])}." if "observed" in figure else ""
    if status.is_no_better(result) and not on_test:
        seen += " Always predicting the commonest class may do as well."
    return f"On {rows}, the model's true {'mean ' * (name == 'f1')}{phrase_of(name)} {found}.{seen}"


def basis(result: Json, most: int = MOST_NAMED, length: int = NAME_LENGTH) -> list[str]:
    """What the figures rest on, and then the reasons for the verdict. What a warning says is left to that.

    The first names at `most` so many of the uncertain classes, unless all or none are uncertain.
    """
    names, count, verdict = _open_classes(result), len(result["classes"]), result["verdict"]
    assumed = "the labellers err independently" if has_votes(result) else "the noise ignores the features"
    first = [f"This assumes that {assumed}."] * (verdict == "estimated")
    if (checked := result.get("checked")) and checked["rows"]:
        first.append(f"Of {counted(checked['rows'], 'checked row')}, {checked['wrong']:,} had a wrong label.")
    if (tested := result.get("test", result)["verdict"]) != verdict:
        first.append(f"The figures on the test rows are {tested}.")
    if 0 < len(names) < count:
        some = _some(
            [_quoted(each["name"], length) for each in classes(result) if each["name"] in names], most
        )
        first.append(f"Of the {count} classes, {some} {'have' if names[1:] else 'has'} only a range.")
    if verdict == "uncertain" and not _tells_nothing(result):
        first.append(SHARED_MISTAKE if has_votes(result) else f"Even the ranges assume that {assumed}.")
    warned = " ".join(each["message"] for each in result["warnings"])
    reasons = [each for each in result["reasons"] if each not in warned and each != CHECKED]
    if names:
        those = "each class" if len(names) == count else "those classes" if names[1:] else "that class"
        reasons = [each.replace(listed(names), those) for each in reasons]
    return [" ".join(first), *reasons] if first else reasons


def worst_labeller(result: Json) -> str:
    """A sentence on the labeller who is right least often."""
    if not has_votes(result):
        return ""
    worst, *others = labellers(result)
    name, count = _quoted(worst["name"], NAME_LENGTH), len(others) + 1
    return f"The worst of {count:,} labellers, {name}, is right on {brief(worst['accuracy'])}."


def classes(result: Json) -> list[Json]:
    """The classes from the most mislabelled down, by the middle of the interval, which even a range has."""
    return sorted(
        result["classes"], key=lambda each: -each["mislabelled"]["low"] - each["mislabelled"]["high"]
    )


def labellers(result: Json) -> list[Json]:
    """The labellers from the worst up, by the high end of their accuracy, since a few votes say little."""
    return sorted(result.get("noise_by", ()), key=lambda each: each["accuracy"]["high"])


def odd_subgroups(result: Json) -> str:
    """A sentence that names the subgroups that differ from the rest, if any do."""
    groups = [each for each in result.get("subgroups", ()) if each["differs"]]
    names = [
        f"{shortened(each['column'], NAME_LENGTH)} {_quoted(each['value'], NAME_LENGTH)}" for each in groups
    ]
    return f"Unlike the other rows: {_some(names, MOST_NAMED)}." if names else ""


def has_votes(result: Json) -> bool:
    return len(result.get("noise_by", ())) > 1


def _tells_nothing(result: Json) -> bool:
    """Whether the range of wrong labels is too wide to quote, or rests on one column of labels alone."""
    has_evidence = result["metrics"]["err"] or has_votes(result) or "checked" in result
    return is_unknown(result["noise"]["mislabelled"]) or not has_evidence


def _open_classes(result: Json) -> list[str]:
    return [each["name"] for each in result["classes"] if is_open(each["mislabelled"])]


def _quoted(name: str, length: int) -> str:
    return f"'{abridged(name, length)}'"


def _some(names: Sequence[str], most: int) -> str:
    return ", ".join(names[:most]) + f" and {len(names) - most} more" * (len(names) > most)
