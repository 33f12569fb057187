"""How numbers and names are written. An uncertain figure is only ever a range."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

#: A result or a leaderboard in its JSON form, or a part of one.
Json = Mapping[str, Any]
Spelling = Callable[[float], str]
#: A sentence has room for two names of this length.
NAME_LENGTH = 24


def decimal(value: float) -> str:
    """A figure with three decimals, or with four if it is so small that three would show 0.000."""
    return f"{value:.4f}" if 0.00005 <= abs(value) < 0.0005 else f"{value:z.3f}"


def level(value: float) -> str:
    """A threshold, with two significant digits if it is tiny, as all of a caller's scores may be."""
    return (
        np.format_float_positional(value, 2, fractional=False) if 0 < abs(value) < 0.001 else decimal(value)
    )


def percent(value: float) -> str:
    """A share, with as many digits as it takes not to round it to none or all."""
    edge = 100 * min(value, 1 - value)
    whole_from = 9.95 if value < 0.5 else 1.5
    digits = 0 if edge >= whole_from or edge < 0.005 else 1 if edge >= 0.095 else 2
    return f"{100 * value:z.{digits}f}%"


def span(figure: Json, spell: Spelling = decimal, between: str = " to ") -> str:
    """A figure's interval as `low to high`, or as one number if both ends are written alike."""
    low, high = spell(figure["low"]), spell(figure["high"])
    return low if low == high else f"{low}{between}{high}"


def with_span(figure: Json, spell: Spelling = decimal) -> str:
    """A figure's value, followed by its interval in brackets."""
    return f"{spell(figure['value'])} ({span(figure, spell)})"


def is_open(figure: Json) -> bool:
    """Whether to show a figure only as a range."""
    return bool(figure.get("source") == "uncertain" or figure.get("is_range"))


def stated(figure: Json, spell: Spelling = percent) -> str:
    """A figure in a sentence: its value with its interval, or only its range."""
    reach = span(figure, spell)
    return reach if is_open(figure) or " to " not in reach else with_span(figure, spell)


def is_share(metric: str) -> bool:
    """Whether a metric is a share of rows. A measure such as `recall_at_capacity` goes by its first word."""
    return metric.split("_")[0] in ("err", "ber", "precision", "recall")


def spelling_of(metric: str) -> Spelling:
    """How a metric is written, in every sentence, table and picture."""
    return percent if is_share(metric) else decimal


def points(share: float) -> str:
    """A difference between two shares, in percentage points."""
    return f"{100 * share:z.{2 if 0 < abs(share) < 0.001 else 1}f}"


def fine_percent(value: float) -> str:
    """As `percent`, but with at least one decimal, for shares that are compared with each other."""
    return text if "." in (text := percent(value)) else f"{100 * value:z.1f}%"


def brief(figure: Json | None, spell: Spelling = percent) -> str:
    """A figure for a narrow cell, such as `12% (8.1–17)`. An uncertain one has only its range."""
    if not figure:
        return ""
    low, high = spell(figure["low"]), spell(figure["high"])
    if low == high:
        return low
    reach = f"{low.removesuffix('%')}–{high}"
    if is_open(figure):
        return reach
    return f"{spell(figure['value'])} ({reach.removesuffix('%')})"


def abridged(name: str, most: int) -> str:
    """A name on one line of `most` characters. A long one loses its middle, since names often start alike."""
    name = " ".join(name.split())
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def quoted(name: str, most: int = NAME_LENGTH) -> str:
    return f"'{abridged(name, most)}'"


def capitalised(text: str) -> str:
    return f"{text[:1].upper()}{text[1:]}"


def sentences_of(text: str) -> list[str]:
    return re.split(r"(?<=\.) (?=[A-Z\d])", text)


def printable(text: str) -> str:
    """The text with a space for each control character, so that a table's cells cannot drive the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)
