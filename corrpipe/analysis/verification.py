"""The two ways in which true labels come in: checks of noisy labels, and the outcomes of investigations.

`verification_for` chooses between them. No other step of the analysis tells them apart.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from corrpipe.analysis.checks import checked_shares, learn_from_checks
from corrpipe.analysis.held_out import OnTest
from corrpipe.analysis.investigated import BySelection
from corrpipe.analysis.scored import Scored
from corrpipe.analysis.screening import screen, screen_scores
from corrpipe.analysis.teaching import Ranker
from corrpipe.contracts import Floats
from corrpipe.errors import Notice
from corrpipe.inference import messages
from corrpipe.inference.assessment import Assessment
from corrpipe.inference.estimate import NoiseEstimate
from corrpipe.inference.from_earlier import estimate_from_earlier, subgroup_masses
from corrpipe.inference.from_labels import estimate_from_labels
from corrpipe.inference.method import Method
from corrpipe.inference.summary import Summary
from corrpipe.inference.weighing import with_checks
from corrpipe.result import Result
from corrpipe.rows import Rows, ScoredRows
from corrpipe.screens import confidences


class Expecting(Protocol):
    """A working model: it gives each row the probability that its true label is positive."""

    @property
    def ranker(self) -> Ranker | None:
        """What moves the scores, if anything does."""

    def taught(self, rows: ScoredRows, cross_fitted: bool = True) -> ScoredRows:
        """The rows with their probabilities of being truly positive."""


class Verification(Protocol):
    """The steps that depend on how the rows with a known true label were picked."""

    def learn(self, scored: Scored, method: Method) -> tuple[Expecting | None, Notice | None]:
        """The working model if there is one, and a warning if checks only claim to be a random sample."""

    def estimates(
        self,
        judged: Sequence[Scored],
        summaries: Sequence[Summary],
        source: Scored,
        method: Method,
        threads: int,
    ) -> tuple[Sequence[NoiseEstimate], list[Notice]]:
        """The estimate of the noise for each of the `judged` scores, and the warnings of any screens."""

    def on_test(self, assessment: Assessment, test: Scored, ours: Summary) -> OnTest:
        """What reads a model's true metrics on the test rows."""

    def described(self, result: Result, assessment: Assessment, scored: Scored) -> Result:
        """The finished result, with the fields that only this kind of verification fills in."""


class ByChecks:
    """The labels show the noise as far as they can, and a random sample of checks replaces that estimate."""

    learn = staticmethod(learn_from_checks)
    on_test = staticmethod(OnTest)

    def estimates(
        self,
        judged: Sequence[Scored],
        summaries: Sequence[Summary],
        source: Scored,
        method: Method,
        threads: int,
    ) -> tuple[Sequence[NoiseEstimate], list[Notice]]:
        pairs = list(zip(judged, summaries, strict=True))
        own, cut = (
            next((summary for each, summary in pairs if each is source), None),
            screen_scores(judged, method),
        )
        unchecked, notices = _from_labels(source, own or source.summary(method.noise), method, threads, cut)
        if own is None:
            unchecked = replace(unchecked, reasons=[messages.REFERENCE, *unchecked.reasons])
        found = [
            with_checks(method, summary, unchecked, checked_shares(each), each.flaw)
            for each, summary in pairs
        ]
        return found, notices

    def described(self, result: Result, assessment: Assessment, scored: Scored) -> Result:
        return result


def verification_for(method: Method) -> Verification:
    return BySelection() if method.noise.label_kind == "selected" else ByChecks()


def _from_labels(
    scored: Scored, summary: Summary, method: Method, threads: int, cut: Sequence[Notice]
) -> tuple[NoiseEstimate, list[Notice]]:
    """The estimate of the noise that no check has a part in, and the warnings of the screens.

    `cut` is any warning that the labels stop at a cut on a caller's score.
    """
    doubts, notices = screen(scored, method, threads)
    follows_features = bool(doubts.about_estimates)
    if cut and all(notice.code != cut[0].code for notice in notices):
        doubts = replace(doubts, about_scores=[cut[0].message, *doubts.about_scores], other_ends={})
        notices = [*cut, *notices]
    doubts = replace(doubts, about_negatives=scored.doubts(method.noise))
    if not scored.out_of_fold:
        doubts = replace(doubts, about_estimates=[messages.CIRCULAR], circular=True)
    if method.noise.traits.all_positive and method.noise.traits.prior != "given":
        notices += confidences.every_row_notices(scored.total(_confidence_sums))
    if (structure := scored.structure) is None:
        estimate: NoiseEstimate = estimate_from_labels(method, summary, doubts)
    else:
        estimate = structure.estimate(
            method, scored.for_structure, scored.total(structure.sizes), summary, doubts
        )
    if method.earlier is not None:
        sizes = (
            {}
            if structure is None
            else dict(zip(structure.names, map(round, scored.total(structure.sizes)), strict=False))
        )
        masses = scored.total(subgroup_masses, lambda one, two: one.add(two, fill_value=0))
        estimate = estimate_from_earlier(method, method.earlier, summary, estimate, doubts, sizes, masses)
    return replace(estimate, follows_features=follows_features), notices


def _confidence_sums(rows: Rows) -> Floats:
    return confidences.sums(rows.labels)
