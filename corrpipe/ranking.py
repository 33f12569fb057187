"""Ranking candidates without clean labels, for sweeps and `compare` alike.

Corrected figures cannot do it: the run that assumes most noise looks best. Observed AUC can, since it is
an increasing affine function of the true AUC for all models that face the same labels (Menon et al.,
Corollary 3). Where the noise varies by row, that holds only within a stratum. Checked rows can rank too. They
also teach a model to depart from the labels, which lowers its observed AUC, so that figure ranks only
models with the same checks. No `true` figure is read here.

With more than two classes, the error rate against the given labels takes the AUC's place. No assumption about
the noise can flatter it, but it orders models exactly as the true error does only if the noise is even.

A candidate is the results, in their JSON form, of runs that differ only in their seed.
"""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, NamedTuple

from corrpipe.glossary import METRICS

#: Figures this close differ by rounding alone.
LEVEL = 1e-9

Results = Sequence[Mapping[str, Any]]


class Yardstick(NamedTuple):
    """The figure to rank by: one against the given labels, or a metric that checked rows measured."""

    name: str
    greater_is_better: bool

    def of(self, result: Mapping[str, Any]) -> float:
        if self == AUC_WITHIN_STRATA:
            return float(result[self.name])
        if self == OBSERVED_AUC:  # Without features, all rows tie.
            return float((result["metrics"].get("auc") or {"observed": 0.5})["observed"])
        if self == OBSERVED_ERR:  # Results without a model all tie, in last place.
            return float((result["metrics"].get("err") or {"observed": 1.0})["observed"])
        return float(result["metrics"][self.name]["value"])

    def observes(self, result: Mapping[str, Any]) -> bool:
        """Whether this is a figure against the given labels, and one that suits the result's kind."""
        return self.name in result or self == observed_yardstick(result)

    @property
    def is_observed(self) -> bool:
        return self in (OBSERVED_AUC, AUC_WITHIN_STRATA, OBSERVED_ERR)

    def merit(self, result: Mapping[str, Any]) -> float:
        """The result's figure, negated if less is better."""
        return self.of(result) if self.greater_is_better else -self.of(result)


OBSERVED_AUC, AUC_WITHIN_STRATA = Yardstick("auc_observed", True), Yardstick("auc_within_strata", True)
OBSERVED_ERR = Yardstick("err_observed", False)


def observed_yardstick(result: Mapping[str, Any]) -> Yardstick:
    """The figure against the given labels that ranks results of this one's kind: yes/no, or with classes."""
    return OBSERVED_ERR if result.get("noise", {}).get("mislabelled") else OBSERVED_AUC


def choose_yardstick(candidates: Sequence[Results], target: Yardstick | None = None) -> Yardstick:
    """The figure to rank these candidates by.

    If every result is verified by checks, it is the first of `target`, err and ber that all have.
    Otherwise it is the AUC within strata if every result has that, and else their `observed_yardstick`.
    """
    results = [result for candidate in candidates for result in candidate]
    if all(result["verdict"] == "verified" for result in results):
        for each in (target, *(Yardstick(name, METRICS[name].greater_is_better) for name in ("err", "ber"))):
            if each and all(_is_known(result["metrics"].get(each.name)) for result in results):
                return each
    if all(AUC_WITHIN_STRATA.name in each for each in results):
        return AUC_WITHIN_STRATA
    return observed_yardstick(results[0])


def _is_known(figure: Mapping[str, Any] | None) -> bool:
    """A mean over classes can be uncertain in a verified run, if one class has too few checks."""
    return figure is not None and figure.get("source") != "uncertain"


def rank(
    candidates: Sequence[Results], *yardsticks: Yardstick, digits: int = 12, level: float = LEVEL
) -> list[tuple[int, int]]:
    """Each candidate's index and rank, best first, by its mean over seeds rounded to `digits`.

    Means within `level` share a rank. Later yardsticks order the equal ones, and then the given order does.
    """
    merits = [
        [round(fmean(map(each.merit, one_per_seed(candidate))), digits) for each in yardsticks]
        for candidate in candidates
    ]
    order = sorted(range(len(merits)), key=merits.__getitem__, reverse=True)
    return [(index, 1 + sum(other[0] > merits[index][0] + level for other in merits)) for index in order]


def one_per_seed(results: Results) -> Results:
    """The first result of each seed."""
    return list({result["params"].get("seed"): result for result in reversed(results)}.values())


def mean_figure(results: Results, block: str, name: str) -> dict[str, float] | None:
    """The mean value and the mean interval of a figure in `metrics` or `noise`, if every result has it."""
    figures = [result[block].get(name) for result in results]
    if not all(figures):
        return None
    return {part: fmean(figure[part] for figure in figures) for part in ("value", "low", "high")}
