"""The text of a first pipeline file: its settings, with comments on what to choose."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from corrpipe.spec.document import dump_document, dump_value
from corrpipe.spec.plan import Plan
from corrpipe.tables.values.cells import to_text

_NOISE_GUIDE = """\
# How did the labels go wrong?
#   ccn              Some labels of either class are flipped.
#   pu_censoring     One population, in which only some of the positives got a label
#                    (patients: the diagnosed ones are marked, and the rest are a mix).
#   pu_case_control  Positives were collected apart, and set beside a separate sample of the
#                    whole population (sightings, and random background sites).
#   mc               Two separate samples, each holding some of the other class.
#   pconf            Positives only, and the label is how sure each one is.
#   soft             Every row has a probability, such as a share of votes.
#   labellers        Several votes a row, with a list of columns as the label, or in data.votes.
#   pu_delayed       Reports come late: {name: pu_delayed, start: COLUMN, reported: COLUMN}.
#   selected         Only alerts and a few random rows were investigated, and the other labels
#                    are blank: {name: selected, chance: COLUMN}.
# Censoring or case-control? If labelling one more positive would take it out of the unlabelled
# rows, it is censoring. The two give different priors, and the table cannot tell which is right.
# Add what you know: {name: ccn, rho_pos: 0.1}, or {name: mc, prior: 0.3}.
# For each source's own rates: {name: ccn, by: COLUMN}.
"""
_CLASSES_NOISE_GUIDE = """\
# How did the labels go wrong? With more than two classes, there are two noise models.
#   ccn        Each true class gets each wrong label at a rate of its own.
#   labellers  Several votes a row, with a list of columns as the label, or in data.votes.
"""
_CLASSES_MEASURE_GUIDE = (
    "# What the predictions are chosen for: err, or the mean over the classes of ber or f1.\n"
)
_MEASURE_GUIDE = "# What the threshold is chosen for: err, ber, f1, cost, ... (see `corrpipe plugins`).\n"
_DATA_HINTS = {
    "abstain": 'VALUE  # a label that means "no label", such as -1 or unsure',
    "id": "COLUMN  # carried into the outputs, and never a feature",
    "group": "COLUMN  # rows of one group stay in one fold",
    "ignore": "[COLUMN]  # not features; above all, whatever gives the label away",
    "verified": "review.csv  # checked rows: from `corrpipe review`, or {column: COLUMN, random: true}",
}


def line_to_fill(key: str, column: pd.Series) -> str:
    """A commented-out line of YAML for the setting `key`, which the user must fill in."""
    if key == "data.blank":
        return "  # blank: unlabelled  # NEEDED: rows with a blank label are `unlabelled`, or to `skip`\n"
    values = to_text(column).drop_null().unique().to_pylist()
    shown = dump_value(sorted(values)[:20]) + (" ..." if len(values) > 20 else "")
    if key == "data.abstain":
        return f'  # abstain: [VALUE]  # NEEDED: those of {shown} that mean "no label"\n'
    return f"  # positive: [VALUE]  # NEEDED: the positive ones of {shown}\n"


def pipeline_text(values: Mapping[str, Any], plan: Plan, open_line: str) -> str:
    """The file for these settings. `open_line` is any line that the user must fill in."""

    def lines(block: Mapping[str, Any], indent: str = "") -> str:
        return "".join(f"{indent}{key}: {dump_value(value)}\n" for key, value in block.items())

    data = values["data"]
    hints = [
        f"  # {key}: {hint}\n"
        for key, hint in _DATA_HINTS.items()
        if key not in data and not open_line.startswith(f"  # {key}:")
    ]
    rest = {
        key: value for key, value in values.items() if key not in ("experiment", "data", "noise", "measure")
    }
    noise_guide = _CLASSES_NOISE_GUIDE if "classes" in data else _NOISE_GUIDE
    measure_guide = _CLASSES_MEASURE_GUIDE if "classes" in data else _MEASURE_GUIDE
    return (
        lines({"experiment": values["experiment"]})
        + f"\ndata:\n{lines(data, '  ')}{open_line}{''.join(hints)}\n{noise_guide}"
        + lines({"noise": values["noise"]})
        + f"\n{measure_guide}{lines({'measure': values.get('measure', plan.params['measure'])})}"
        + (f"\n{dump_document(rest)}" if rest else "")
    )
