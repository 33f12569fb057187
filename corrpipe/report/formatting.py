"""How numbers, rates and measures are written."""

from collections.abc import Callable, Mapping
from typing import Any

#: `Result.to_dict()`, or a part of it.
Document = Mapping[str, Any]

_MEASURES = {
    "auc": ("AUC", "AUC (ranking quality)"),
    "ber": ("balanced error", "BER (balanced error)"),
    "err": ("error rate", "ERR (error rate)"),
    "f1": ("F1", "F1"),
    "precision": ("precision", "Precision"),
    "recall": ("recall", "Recall"),
}
RATES = {
    "rho_pos": "Positives missed by the labels",
    "rho_neg": "Negatives labelled positive",
    "alpha": "Wrong among labelled positives",
    "beta": "Positive among the other rows",
    "prior": "True share of positives",
}


def measure_name(name: str) -> str:
    """A measure inside a sentence."""
    return _MEASURES.get(name, (name, name))[0]


def measure_title(name: str) -> str:
    """A measure as the heading of a row or an axis."""
    return _MEASURES.get(name, (name, name))[1]


def decimal(value: float) -> str:
    """Three decimals, or two significant digits where that would show nothing."""
    return f"{value:.2g}" if 1e-9 < abs(value) < 0.001 else f"{value:z.3f}"


def percent(value: float) -> str:
    """A share, with as many digits as it takes not to round it to none or all."""
    edge = 100 * min(value, 1 - value)
    digits = 0 if edge >= 9.95 or edge < 0.005 else 1 if edge >= 0.95 else 2
    return f"{100 * value:z.{digits}f}%"


def span(figure: Document, spell: Callable[[float], str] = decimal) -> str:
    low, high = spell(figure["low"]), spell(figure["high"])
    return low if low == high else f"{low} to {high}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
