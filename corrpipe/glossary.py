"""The rates and the metrics of a result, in its order: how each is put in words, and which way is better."""

from typing import NamedTuple


class RateTerm(NamedTuple):
    """How a rate is put in words.

    `title` heads a row or an axis, and `phrase` stands in a sentence.
    """

    title: str
    phrase: str
    greater_is_better: bool | None = False


class MetricTerm(NamedTuple):
    title: str
    phrase: str
    greater_is_better: bool


RATES = {
    "rho_pos": RateTerm(
        "Positives missed by the labels",
        "the share of true positives that are not labelled positive",
    ),
    "rho_neg": RateTerm(
        "Negatives labelled positive",
        "the share of true negatives that are labelled positive",
    ),
    "alpha": RateTerm(
        "Wrong among labelled positives",
        "the share of positive labels that are wrong",
    ),
    "beta": RateTerm(
        "Positive among the other rows",
        "the share of the other rows that are truly positive",
    ),
    "prior": RateTerm("True share of positives", "the true share of positives", None),
}
#: With more than two classes, this takes the place of the rates.
MISLABELLED = RateTerm("Wrong labels", "the share of the labels that are wrong")
NOISE = RATES | {"mislabelled": MISLABELLED}
METRICS = {
    "auc": MetricTerm("AUC (ranking quality)", "AUC", True),
    "ber": MetricTerm("BER (balanced error)", "balanced error", False),
    "err": MetricTerm("ERR (error rate)", "error rate", False),
    "f1": MetricTerm("F1", "F1", True),
    "precision": MetricTerm("Precision", "precision", True),
    "recall": MetricTerm("Recall", "recall", True),
}


def title_of(name: str) -> str:
    """A metric as a heading. Any other measure goes by its own name."""
    return METRICS[name].title if name in METRICS else phrase_of(name)[:1].upper() + phrase_of(name)[1:]


def phrase_of(name: str) -> str:
    """A metric inside a sentence."""
    return METRICS[name].phrase if name in METRICS else name.replace("_", " ")
