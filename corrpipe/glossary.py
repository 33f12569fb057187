"""The rates and the metrics of a result, in its order: how each is put in words, and which way is better."""

from typing import NamedTuple


class RateTerm(NamedTuple):
    """How a rate is put in words.

    `title` heads a row or an axis, `phrase` stands in a sentence, and `claim` follows a percentage.
    """

    title: str
    phrase: str
    claim: str
    greater_is_better: bool | None = False


class MetricTerm(NamedTuple):
    title: str
    phrase: str
    greater_is_better: bool


RATES = {
    "rho_pos": RateTerm(
        "Positives missed by the labels",
        "the share of true positives that are not labelled positive",
        "of true positives are labelled negative",
    ),
    "rho_neg": RateTerm(
        "Negatives labelled positive",
        "the share of true negatives that are labelled positive",
        "of true negatives are labelled positive",
    ),
    "alpha": RateTerm(
        "Wrong among labelled positives",
        "the share of positive labels that are wrong",
        "of the rows labelled positive are truly negative",
    ),
    "beta": RateTerm(
        "Positive among the other rows",
        "the share of the other rows that are truly positive",
        "of the rows labelled negative are truly positive",
    ),
    "prior": RateTerm(
        "True share of positives", "the true share of positives", "of the population is truly positive", None
    ),
}
#: With more than two classes, this takes the place of the rates.
MISLABELLED = RateTerm("Wrong labels", "the share of the labels that are wrong", "of the labels are wrong")
NOISE = RATES | {"mislabelled": MISLABELLED}
#: The claims to make where no positive label is wrong, so that the other rows are merely unlabelled.
UNLABELLED_CLAIMS = {
    "rho_pos": "of true positives are not labelled positive",
    "beta": "of the rows not labelled positive are truly positive",
}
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
    return METRICS[name].title if name in METRICS else name


def phrase_of(name: str) -> str:
    """A metric inside a sentence."""
    return METRICS[name].phrase if name in METRICS else name
