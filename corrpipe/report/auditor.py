"""The report's part for an auditor: the fingerprints, the versions, and the calibration."""

from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from corrpipe.report.figures import has_model
from corrpipe.report.formatting import Json, with_span
from corrpipe.report.presenter import Drawing, PageSection
from corrpipe.report.text_tables import TextTable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FINDINGS = {
    "calibrated": "The probabilities are calibrated against the true label, to within {} points.",
    "miscalibrated": "The probabilities are miscalibrated against the true label, by over {} points.",
    "undecided": "It is not settled whether the probabilities are calibrated to within {} points.",
}


def section(result: Json) -> PageSection | None:
    """The facts, the sentences and any plot. None for a result that was stored without them."""
    named = {"Fingerprint of the data": "fingerprint", "Fingerprint of the test rows": "test_fingerprint"}
    facts = {title: result[key] for title, key in named.items() if key in result} | result.get("versions", {})
    if not facts:
        return None
    # An audit has no probabilities, and its page speaks of none.
    found, plots = result.get("calibration") if has_model(result) else None, []
    if found and found["bands"]:
        caption = (
            "Each dot is a band of probabilities, with its 95% interval. A calibrated one lies on the line."
        )
        plots = [Drawing(f"Calibration, on the {found['error']['among']}", caption, partial(_draw, result))]
    table = TextTable("What made this result", ["", ""], [[name, value] for name, value in facts.items()])
    return PageSection("For the auditor", [_sentences(found)] if found else [], [table], plots)


def _sentences(found: Json) -> str:
    if not (error := found["error"]):
        return f"The calibration against the true label cannot be known. {found['reason']}"
    basis = found["reason"][0].lower() + found["reason"][1:]
    return (
        f"{_FINDINGS[found['status']].format(_points(found['tolerance']))} On the {error['among']} they "
        f"are off by {with_span(error, _points)} points on average ({error['source']}). That was measured on "
        f"{found['rows']:,} rows, {basis}"
    )


def _points(share: float) -> str:
    return f"{100 * share:.{1 if share >= 0.005 or not share else 2}f}"


def _draw(result: Json, axes: "Axes") -> None:
    from matplotlib.ticker import PercentFormatter

    from corrpipe.report.canvas import CORRECTED, OBSERVED

    bands = result["calibration"]["bands"]
    at = [each["probability"] for each in bands]
    value, low, high = np.array([[each["rate"][key] for key in ("value", "low", "high")] for each in bands]).T
    axes.plot([0, 1], [0, 1], color=OBSERVED, linestyle="--", linewidth=1, label="Calibrated")
    axes.vlines(at, low, high, CORRECTED, alpha=0.45, linewidth=1.8)
    axes.plot(at, value, "o", color=CORRECTED, markersize=5, label="Measured")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.set(
        xlabel="Mean probability",
        ylabel="Share truly of that class" if "classes" in result else "Share truly positive",
    )
