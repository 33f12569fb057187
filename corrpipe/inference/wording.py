"""The reasons behind a verdict, in plain words."""

from corrpipe.errors import Notice
from corrpipe.inference.plateaus import LEAST_PLATEAU_ROWS, LEAST_PLATEAU_SHARE, Side
from corrpipe.result import Verdict

CLASS = {"ceiling": "positive", "floor": "negative"}
END = {"ceiling": "highest", "floor": "lowest"}

ALL_GIVEN = "The noise figures follow from what was given, and nothing in the data rules that out."
CIRCULAR = "Only the judged scores were available, and they cannot tell their own mistakes from wrong labels."
REFERENCE = "The noise was read from a reference model, trained on the other columns."
_REVIEW = "`corrpipe review latest --rows 300 --out review.csv`, fill in its `verified` column, and run again with data.verified"


def plateau(name: str, side: Side) -> str:
    kind = CLASS[name]
    if side.is_clear:
        return (
            f"About {side.plateau_share:.0%} of the true {kind}s look near-certain, and the share of wrong "
            "labels is steady among them."
        )
    if not side.has_signal:
        return f"The features single out no group of rows that is clearly more often {kind} than the rest."
    if side.plateau_share >= LEAST_PLATEAU_SHARE:
        return (
            f"Too few independent rows are near-certain {kind}s to read a noise rate from: "
            f"{side.plateau_rows / side.design_effect:.0f}, where at least {LEAST_PLATEAU_ROWS} are needed."
        )
    return (
        f"Only {side.plateau_share:.0%} of the true {kind}s look near-certain, so wrong labels cannot be told "
        "from overlap between the classes."
    )


def contradiction(name: str, allowed: float, seen: float) -> str:
    return (
        f"The data contradict what was given. It allows at most {allowed:.0%} of any group of rows to be "
        f"labelled {CLASS[name]}, but at least {seen:.0%} of the {END[name]}-scoring rows are."
    )


def excursion(auc: float) -> str:
    return (
        f"Undoing this much noise would put the AUC at {auc:.2f}, and it cannot exceed 1. The rates are too "
        "high, the noise model is the wrong one, or the noise depends on the features."
    )


def more_noise_than_given(name: str, limit: float, seen: float) -> Notice:
    return Notice(
        "more_noise_than_given",
        f"Only {seen:.0%} of the clearest {CLASS[name]}s are labelled so, where the noise model expects "
        f"{limit:.0%}. Either the classes overlap evenly there, or there is more noise than was given.",
    )


def next_step(verdict: Verdict, can_be_checked: bool, contradicted: bool) -> str:
    if not can_be_checked:
        return (
            "Score the model on some rows of both classes whose true label is known (data.test with data.truth)"
            + (", and give noise.prior if you know it." if verdict == "uncertain" else ".")
        )
    if verdict == "verified":
        caution = (
            " Do not reuse these rates on other data, since the noise model does not hold." * contradicted
        )
        return f"To narrow the intervals, check another round of rows, and list both sheets.{caution}"
    if verdict == "uncertain":
        return f"Have some rows checked: run {_REVIEW}. Or give the rates, or a range for them, if you know them."
    return f"To confirm these figures without that assumption, run {_REVIEW}."
