"""Running the screens on a sample of rows, and turning what they find into doubts and warnings."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from corrpipe.contracts import Floats
from corrpipe.errors import Notice
from corrpipe.inference import messages
from corrpipe.inference.from_labels import Doubts
from corrpipe.inference.method import Method
from corrpipe.screens import dependence, leaks, near_copies, reduced_models, selection
from corrpipe.screens.columns import Columns
from corrpipe.screens.reduced_models import Finding
from corrpipe.screens.sample import ScreenedRows
from corrpipe.tables.names import listed
from corrpipe.threads import side_by_side

_NOTHING = Finding(), Finding()
_IGNORE = "If it is derived from the label, or is not known at prediction, add it to data.ignore"
NEAR_COPIES = Notice(
    "near_copies",
    "Many rows are near-copies of each other with the same label, such as snapshots of one customer. A model "
    "learns their labels by heart, right or wrong. Name what they share as data.group (in Python, groups).",
)


def screen(rows: ScreenedRows, method: Method, threads: int = 1) -> tuple[Doubts, list[Notice]]:
    """Return the reasons to doubt the estimate of the noise, and a warning for each fault that was found.

    Near-copies and leaks let a model learn the wrong labels too, so they discredit its scores, as labels
    that stop at a cut do. Noise that depends on a column discredits only the estimated rates. Once the scores
    are discredited, no further reduced model counts.
    """
    columns = Columns.of(rows.features, rows.names, rows.labels)
    if rows.soft_labels is not None:
        return Doubts(), possible_leak(columns, leaks.copies_of_soft_labels(columns, rows.soft_labels))

    aucs = leaks.column_aucs(columns, rows.labels)
    cut = [] if rows.voted else selection.cut_columns(columns, rows.labels)
    selected = [messages.cut_off(columns.listed(cut))] if cut else []
    # The search for near-copies has the larger arrays. On this thread, later steps can reuse their memory.
    findings, has_copies = side_by_side(
        lambda: _NOTHING if cut else _leak_and_noise(columns, aucs, rows, method, threads),
        lambda: near_copies.has_near_copies(columns, rows.labels, rows.units),
        threads,
    )
    copies = [NEAR_COPIES] if has_copies else []
    leak, noise = _NOTHING if has_copies else findings
    leaking = leak_warning(columns, leak.columns, leaks.separating(aucs)) if rows.trained_on_features else []

    varying = [columns.names[j] for j in noise.columns] + dependence.among_checks(rows)
    dependent = dependent_noise(varying, _advice(varying, columns, method))
    discrediting = leaking + copies if rows.trained_on_features else []
    doubts = Doubts(
        about_estimates=[notice.message for notice in dependent],
        about_scores=[notice.message for notice in discrediting + selected],
        other_ends={**noise.ends, **leak.ends},
        lone_columns=columns.named(selection.lone_columns(columns, rows.labels)),
    )
    leaking = leaking or possible_leak(columns, leaks.giveaways(columns, aucs, rows.labels))
    return doubts, selected + leaking + copies + dependent


def _leak_and_noise(
    columns: Columns, aucs: Floats, rows: ScreenedRows, method: Method, threads: int
) -> tuple[Finding, Finding]:
    """Return the columns that leak the label and, if there are none, those that the noise depends on.

    Neither is looked for under a caller's scores, which were not learned from these columns.
    """
    if not rows.trained_on_features:
        return _NOTHING
    leak = reduced_models.without(
        leaks.candidates(columns, aucs, rows.labels), columns, rows, method, threads
    )
    if leak.columns or leaks.separating(aucs):
        return leak, Finding()
    even = replace(rows, labels=rows.even_labels)
    tries = reduced_models.uneven_columns(columns, aucs, even, method)
    noise = reduced_models.beyond_overlap(tries, columns, even, method, threads)
    return leak, replace(noise, columns=[*noise.columns, *dependence.steps_in_plateaus(columns, even)])


def leak_warning(columns: Columns, confirmed: Sequence[int], perfect: Sequence[int]) -> list[Notice]:
    """Warn of the leaks that a reduced model confirmed, or else of columns that separate the labels."""
    if confirmed:
        message = (
            f"The label is wholly or partly copied by {columns.listed(confirmed)}: the other columns "
            f"alone show clearly more noise. {_IGNORE}."
        )
    else:
        message = (
            f"The labels are separated perfectly by {columns.listed(perfect)}, which hides whether they are "
            f"right. {_IGNORE}; if it names a customer or the like, make it data.group."
        )
    return [Notice("label_leak", message)] if confirmed or perfect else []


def possible_leak(columns: Columns, found: Sequence[int]) -> list[Notice]:
    """Warn of columns that predict the label suspiciously well, though they may be honest features."""
    message = (
        f"The label is all but given away by {columns.listed(found)}. {_IGNORE}: it would hide the noise and "
        "flatter every figure."
    )
    return [Notice("label_leak", message)] if found else []


def dependent_noise(names: Sequence[str], advice: str = "") -> list[Notice]:
    """Warn that the noise depends on these columns."""
    shown = listed(dict.fromkeys(names), 5)
    message = f"The noise seems to depend on the features: the share of wrong labels varies with {shown}."
    return [Notice("feature_dependent_noise", message + advice)] if names else []


def _advice(names: Sequence[str], columns: Columns, method: Method) -> str:
    """Sentences on the noise models that allow for these columns. Only a category can name a source."""
    if method.noise_name not in ("ccn", "pu_censoring") or method.varying is not None:
        return ""
    coded = set(columns.named(np.flatnonzero(columns.is_coded).tolist()))
    by = [
        f" If {name!r} names a source, give each its own rates, with noise: "
        f"{{name: {method.noise_name}, by: {name}}}."
        for name in names
        if name in coded
    ]
    return "".join(by[:1]) + " If reports come late, use pu_delayed."
