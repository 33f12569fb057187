"""A monitored batch in plain sentences. An uncertain figure is only ever a range."""

from collections.abc import Callable

from corrpipe.report.formatting import Json, coarse_percent, span, with_span
from corrpipe.tables.features.drift import DRIFT_CODES
from corrpipe.tables.names import counted, listed

#: The summary describes this many of the moved columns. The report has them all.
MOST_MOVED = 4


def figures(result: Json) -> Json:
    """The batch's prior and its metrics, by name."""
    return {"prior": result["noise"]["prior"], **result["metrics"]}


def answers(result: Json) -> tuple[str, str]:
    """How many rows are truly positive; and how many the model flags, with its precision and recall."""
    batch, found = result["batch"], figures(result)
    word, count = result.get("positive_label"), batch["positives"]
    truly, rows = f"truly {repr(word) if word else 'positive'}", counted(result["rows"], "row")
    if batch["weight"] is not None:
        first = f"By weight, {_stated(found['prior'])} of the {rows} are {truly}"
    else:
        about = "" if _is_open(count) else "About "
        first = f"{about}{_stated(count, '{:,.0f}'.format)} of the {rows} are {truly}"
        first += f", or {_stated(found['prior'], span_too=False)}"
    then = {name: _stated(each, span_too=False) for name, each in batch["training"].items() if each}
    first += f". In training, {then['prior']} were." if "prior" in then else "."
    if not batch["flagged"] or not found["precision"]:
        return first, "The model flags none of them, so it finds no positive."
    second = (
        f"The model flags {batch['flagged']:,}. Expect a precision of {_stated(found['precision'])} and a "
        f"recall of {_stated(found['recall'])}"
    )
    if {"precision", "recall"} <= then.keys():
        second += f", against {then['precision']} and {then['recall']} in training"
    return first, f"{second}."


def moved(result: Json, most: int) -> str:
    """Which columns moved, with what happened to the first `most` that no warning describes."""
    if (moves := result["batch"]["moved"]) is None:
        return "This model keeps no profile of its columns, so none could be compared."
    if not moves:
        return "No column has moved."
    warned = " ".join(each["message"] for each in result["warnings"] if each["code"] in DRIFT_CODES)
    others = [each for each in moves if f"{each['column']!r} " not in warned]
    parts = [f"{listed([each['column']])} {each['how']}" for each in others[:most]]
    if len(parts) < len(moves):
        parts.append(f"see the {'report' if others[most:] else 'warnings'}" + " for the rest" * bool(parts))
    cause = ", as the share of positives would move " + ("them" if moves[1:] else "it")
    cause *= all(each["explained"] for each in moves)
    return f"{counted(len(moves), 'column')} moved{cause}: {'; '.join(parts)}."


def reasons(result: Json) -> list[str]:
    """How many labels were used, and the reasons for the verdict that no warning gives already."""
    warned, batch = {each["message"] for each in result["warnings"]}, result["batch"]
    found = [each for each in result["reasons"] if each not in warned] or ["The warning says why."]
    if "data.label" in result["params"] and not batch["labelled"]:
        found.insert(0, "No label was used.")
    elif batch["labelled"] and batch["weight"] is None:
        found.append(f"{batch['labelled_positive']:,.0f} of {batch['labelled']:,.0f} labels are positive.")
    return found


def assumption(result: Json) -> str:
    return f"Assumed: {result['batch']['assumption']}"


def _is_open(figure: Json) -> bool:
    return bool(figure.get("source") == "uncertain")


def _stated(figure: Json, spell: Callable[[float], str] = coarse_percent, span_too: bool = True) -> str:
    """A figure's value with its interval, or only its range if it is uncertain."""
    if _is_open(figure) or spell(figure["low"]) == spell(figure["high"]):
        return span(figure, spell)
    return with_span(figure, spell) if span_too else spell(figure["value"])
