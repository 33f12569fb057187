"""Results with any number of classes, made by hand, so that what reads them is tested without a fit."""

from dataclasses import replace

import numpy as np

from corrpipe.inference import messages
from corrpipe.result import METRICS, RATES, ClassFigures, Figure, Gain, HeldOut, Result

HOSTILE = [
    "<b>bold</b>",
    "$x$",
    "退款与账单问题的其他咨询以及投诉建议类别",
    "a/../b",
    "A/../B",
    "\x1b[31mred [/b]",
]


def names_of(count):
    return [*HOSTILE, *(f"card payment not recognised by the bank {at}" for at in range(count))][:count]


def figure(value, source="estimated", reach=0.01, **others):
    reach *= 20 if source == "uncertain" else 1
    return Figure(value, max(value - reach, 0), min(value + reach, 1), source=source, **others)


def class_result(names=("cat", "dog", "fox"), uncertain=0, model=True, test=False, **fields):
    """Every other class leaks into the next, the first by 30%. The last few classes are `uncertain`."""
    count = len(names)
    leaks = np.linspace(0.3, 0.05, count) * (np.arange(count) % 2 == 0)
    matrix = np.diag(1 - leaks) + leaks[:, None] * np.roll(np.eye(count), 1, axis=1)
    sources = ["estimated"] * (count - uncertain) + ["uncertain"] * uncertain
    verdict = sources[-1]

    def metrics(err):
        values = {"err": err, "ber": err + 0.01, "f1": 1 - err} if model else {}
        return dict.fromkeys(METRICS) | {
            key: figure(each, verdict, observed=0.25) for key, each in values.items()
        }

    classes = [
        ClassFigures(name, 1000, *(figure(each, source) for each in [1 / count, leak, *[0.9] * 3 * model]))
        for name, leak, source in zip(names, leaks, sources, strict=True)
    ]
    tested = [replace(each, recall=figure(0.8, verdict)) for each in classes]
    usual = {
        "rows": 1000 * count,
        "verdict": verdict,
        "reasons": ("Each class has enough near-certain rows. " * 9,),
        "next_step": messages.for_a_run(messages.next_step(verdict, True, False), "f" * 32),
        "run_id": "f" * 32,
        "noise_name": "ccn",
        "noise": dict.fromkeys(RATES) | {"mislabelled": figure(leaks.mean(), verdict)},
        "measure": "err",
        "metrics": metrics(0.05),
        "correction": Gain("err", 0, 0, 0),
        "curves": {},
        "sensitivity": {},
        "test": HeldOut(1234, metrics(0.07), verdict, classes=tuple(tested)) if test else None,
        "classes": tuple(classes),
        "noise_matrix": tuple(
            tuple(figure(each, source) for each in row) for row, source in zip(matrix, sources, strict=True)
        ),
        **dict.fromkeys(["threshold", "best_threshold", "uncorrected_threshold", "score_range"]),
    }
    return Result(**usual | fields)
