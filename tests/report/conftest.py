"""Real results, one for each noise model and verdict."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from corrpipe import CorruptedLabelClassifier, evaluate

ROWS = 1500


def population(gap):
    generator = np.random.default_rng(0)
    truth = generator.random(ROWS) < 0.4
    table = pd.DataFrame(generator.normal(size=(ROWS, 3)), columns=["spend", "age", "visits"])
    table["spend"] += gap * truth
    probability = 1 / (1 + 1.5 * np.exp(gap**2 / 2 - gap * table["spend"]))
    return table, truth, probability, generator.random(ROWS)


def fit(noise, gap=4, rho_pos=0.2, rho_neg=0.1, **options):
    table, truth, probability, luck = population(gap)
    labels = truth ^ (luck < np.where(truth, rho_pos, rho_neg))
    if noise == "pconf":
        table, labels = table[truth], probability[truth]
    model = CorruptedLabelClassifier(noise=noise, backend="logistic", random_state=0, **options)
    return model.fit(table, labels).result_


def judge(**options):
    table, truth, _, luck = population(2.5)
    labels = truth ^ (luck < np.where(truth, 0.2, 0.1))
    scores = {"new": table["spend"], "old": table["spend"] + table["age"]}
    return evaluate(labels, scores if options.pop("both", False) else scores["new"], **options)


GIVEN = {"name": "ccn", "rho_pos": 0.2, "rho_neg": 0.1}
CASES = {
    "estimated": lambda: fit("ccn"),
    "given": lambda: fit(GIVEN, gap=2, measure="f1"),
    "range": lambda: fit(GIVEN | {"rho_pos": {"low": 0.1, "high": 0.3}}, gap=2),
    "uncertain": lambda: fit("ccn", gap=0.8, rho_pos=0, rho_neg=0),
    "pu_censoring": lambda: fit("pu_censoring", rho_pos=0.5, rho_neg=0),
    "pu_case_control": lambda: fit("pu_case_control", rho_pos=0.5, rho_neg=0, measure="auc"),
    "mc": lambda: fit("mc", measure="ber"),
    "pconf": lambda: fit("pconf", gap=1),
    "evaluate": lambda: judge(noise="ccn", threshold=1.0),
    "two_scores": lambda: judge(noise=GIVEN, both=True),
}


@pytest.fixture(scope="session")
def result_of():
    """A fresh copy of the named case's result, which a test may edit."""
    results = cache(lambda case: CASES[case]())
    return lambda case: results(case).to_dict()


@pytest.fixture(params=CASES)
def result(request, result_of):
    return result_of(request.param)
