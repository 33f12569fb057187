"""How numbers are written."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

#: A result or a leaderboard in its JSON form, or a part of one.
Json = Mapping[str, Any]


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
    digits = 0 if edge >= 9.95 or edge < 0.005 else 1 if edge >= 0.95 else 2
    return f"{100 * value:z.{digits}f}%"


def span(figure: Json, spell: Callable[[float], str] = decimal, between: str = " to ") -> str:
    """A figure's interval as `low to high`, or as one number if both ends are written alike."""
    low, high = spell(figure["low"]), spell(figure["high"])
    return low if low == high else f"{low}{between}{high}"


def with_span(figure: Json, spell: Callable[[float], str] = decimal) -> str:
    """A figure's value, followed by its interval in brackets."""
    return f"{spell(figure['value'])} ({span(figure, spell)})"


def fine_percent(value: float) -> str:
    """As `percent`, but with at least one decimal, for shares that are compared with each other."""
    return text if "." in (text := percent(value)) else f"{100 * value:z.1f}%"


def coarse_percent(value: float) -> str:
    """As `percent`, but with fewer digits near 100%, for a share whose interval is seldom narrow."""
    if value < 0.9:
        return percent(value)
    return f"{min(value, 0.999):.1%}" if 0.985 <= value < 1 else f"{value:.0%}"


def brief(figure: Json | None, spell: Callable[[float], str] = percent) -> str:
    """A figure for a narrow cell, such as `12% (8.1–17)`. An uncertain one has only its range."""
    if not figure:
        return ""
    low, high = spell(figure["low"]), spell(figure["high"])
    if low == high:
        return low
    reach = f"{low.removesuffix('%')}–{high}"
    if figure.get("source") == "uncertain":
        return reach
    return f"{spell(figure['value'])} ({reach.removesuffix('%')})"


def abridged(name: str, most: int) -> str:
    """A name on one line of `most` characters. A long one loses its middle, since names often start alike."""
    name = " ".join(name.split())
    return name if len(name) <= most else f"{name[: most // 2]}…{name[1 - most // 2 :]}"


def printable(text: str) -> str:
    """The text with a space for each control character, so that a table's cells cannot drive the terminal."""
    return "".join(char if char.isprintable() else " " for char in text)
