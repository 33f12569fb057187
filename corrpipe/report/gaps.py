"""The subgroups ranked by their true shares of positives, their gaps, and the checks still needed."""

from corrpipe.report.formatting import Json, points, span
from corrpipe.report.text_tables import TextTable, filled_table
from corrpipe.tables.names import shortened

NAME_LENGTH = 32


def rankings(result: Json) -> dict[str, list[Json]]:
    """By column, its subgroups from the highest share down. Those too small for a figure come last.

    Where the run is uncertain, the order is that of the labels' own shares.
    """
    part = "observed" if result["verdict"] == "uncertain" else "value"
    found: dict[str, list[Json]] = {}
    for group in result.get("subgroups", ()):
        found.setdefault(group["column"], []).append(group)
    return {
        column: sorted(groups, key=lambda each: -(each["noise"]["prior"] or {}).get(part, -1))
        for column, groups in found.items()
    }


def gaps(result: Json, column: str | None = None) -> list[Json]:
    """The differences of one column or of all, with the higher subgroup as `of`: real and wide first."""
    own = (each for each in result.get("differences", ()) if column in (None, each["column"]))
    return sorted(map(_higher_first, own), key=lambda each: (not each["differs"], -each["prior"]["value"]))


def surely_below(result: Json, group: Json) -> list[str]:
    """The subgroups that this one is truly above, in the order of the ranking."""
    own = (each for each in result.get("differences", ()) if group["value"] in (each["of"], each["over"]))
    found = gaps({"differences": [each for each in own if each["differs"]]}, group["column"])
    real = [each for each in found if each["of"] == group["value"]]
    return [each["over"] for each in reversed(real)]


def top_gap(result: Json, column: str) -> str:
    """A sentence on whether the first of a column's subgroups is truly above the second."""
    top = {each["value"] for each in rankings(result)[column][:2]}
    known = [each for each in gaps(result, column) if each["prior"]["source"] != "uncertain"]
    if (gap := next((each for each in known if {each["of"], each["over"]} == top), None)) is None:
        return ""
    of, over = (shortened(gap[key], NAME_LENGTH) for key in ("of", "over"))
    outcome = "a real gap" if gap["differs"] else "that could be chance"
    if known[1:] and not known[0]["differs"]:
        outcome += ", as could all the other gaps"
    return f"{of} leads {over} by {points(gap['prior']['value'])} points ({_reach(gap)}): {outcome}."


def unsettled(result: Json) -> str:
    """A sentence, if checks have shown no gap to be real and more of them probably could not."""
    every, more = gaps(result), result.get("more_checks")
    if result["verdict"] != "verified" or not every or every[0]["differs"] or not more or more["to_settle"]:
        return ""
    return "Checking more of these rows is unlikely to settle that."


def real_gaps(result: Json) -> str:
    """A sentence on how many of the gaps in the true share of positives are real, and on the widest."""
    if not (every := gaps(result)) or not (gap := every[0])["differs"]:
        return ""
    count = sum(each["differs"] for each in every)
    more = f", the widest of {count:,} real gaps" if count > 1 else ""
    return (
        f"In the true share of positives, {gap['column']} {gap['of']!r} is above {gap['over']!r} by "
        f"{points(gap['prior']['value'])} points ({_reach(gap)}){more}."
    )


def gaps_table(result: Json) -> TextTable:
    """Every gap that rests on more than the labels, the real ones first."""
    rows = [
        [
            f"{each['column']}: {each['of']} over {each['over']}",
            points(each["prior"]["value"]),
            _reach(each),
            "yes" if each["differs"] else "could be chance",
        ]
        for each in gaps(result)
        if each["prior"]["source"] != "uncertain"
    ]
    return filled_table(
        "Gap in the true share",
        ["", "Points", "95% interval", "Real"],
        rows,
        "Points",
    )


def more_checks(result: Json) -> str:
    """A sentence on how many more checks would settle the nearest open gap, or halve the prior's interval."""
    more = result.get("more_checks") or {}
    gains = []
    if more.get("to_settle"):
        of, over = (shortened(more[key], NAME_LENGTH) for key in ("of", "over"))
        gains.append((more["to_settle"], f"settle {of} against {over}"))
    if more.get("to_halve"):
        gains.append((more["to_halve"], f"halve the {'interval' if gains else 'interval of the true share'}"))
    if not gains:
        return ""
    (count, first), *others = gains
    rest = "".join(f", and {count:,} {gain}" for count, gain in others)
    return f"About {count:,} {'more ' * ('checked' in result)}checks would {first}{rest}."


def _higher_first(gap: Json) -> Json:
    if (figure := gap["prior"])["value"] >= 0:
        return gap
    turned = {**figure, "value": -figure["value"], "low": -figure["high"], "high": -figure["low"]}
    return {**gap, "of": gap["over"], "over": gap["of"], "prior": turned}


def _reach(gap: Json) -> str:
    return span(gap["prior"], points)
