"""Whatever a plugin returns is checked, and its faults carry its name."""

import numpy as np
import pytest

from corrpipe.contracts import (
    Backend,
    Context,
    CrossFit,
    Estimator,
    Evidence,
    Features,
    Folds,
    Measure,
    NoiseModel,
    Sample,
    Scorer,
)
from corrpipe.errors import CannotSaveError, InputError, PluginError
from corrpipe.registry import Registry

REGISTRY = Registry()
ROWS = np.arange(6)
LABELS = ROWS % 2.0
SAMPLE = Sample(Features(np.zeros((6, 2), np.float32), (0, 0)), LABELS, 1 - LABELS)
FOLDS = Folds(ROWS // 3, 2, ROWS % 3 == 0)
KINDS = {"noise": NoiseModel, "backend": Backend, "estimator": Estimator, "measure": Measure}
ARGUMENTS = {
    "masses": (LABELS,),
    "mixture": (Evidence(0.5, 0.1, 0.9),),
    "prior": (0.1, 0.1, 0.5),
    "doubts": (LABELS, LABELS),
    "without_rates": (),
    "ceiling": (LABELS,) * 3,
    "value": (LABELS,) * 3,
    "objective": (LABELS,) * 3,
    "cutoff": (0.5,),
    "cross_fit": (SAMPLE, FOLDS, Context()),
    "fit": (SAMPLE, SAMPLE, Context()),
}


def answering(base, **answers):
    """An instance whose methods give these answers, or raise them."""

    def method(answer):
        def call(*_):
            if isinstance(answer, Exception):
                raise answer
            return answer

        return call

    answers = dict.fromkeys(getattr(base, "__abstractmethods__", ())) | answers
    return type("Odd", (base,), {name: method(answer) for name, answer in answers.items()})()


def ask(kind, method, answer):
    guarded = getattr(REGISTRY, kind)(answering(KINDS[kind], **{method: answer})).instance
    return getattr(guarded, method)(*ARGUMENTS[method])


@pytest.mark.parametrize(
    ("kind", "method", "answer", "problem"),
    [
        ("noise", "masses", LABELS, "a pair"),
        ("noise", "masses", (LABELS, -LABELS), "negative"),
        ("noise", "masses", (LABELS, LABELS), "no mass"),
        ("noise", "masses", (LABELS, LABELS[1:]), "shape"),
        ("noise", "mixture", (0.1, np.nan), "nan"),
        ("noise", "mixture", (-0.1, 0.1), "outside"),
        ("noise", "prior", 30, "outside"),
        ("noise", "doubts", "a sentence", "list of sentences"),
        ("noise", "without_rates", None, "NoiseModel"),
        ("estimator", "ceiling", 1.2, "outside"),
        ("estimator", "ceiling", "0.9", "a number"),
        ("estimator", "ceiling", KeyError("k"), "KeyError"),
        ("measure", "value", 0.5, "shape"),
        ("measure", "value", None, "array of numbers"),
        ("measure", "value", np.full(6, np.nan), "NaN"),
        ("measure", "value", np.full(6, -np.inf), "infinite"),
        ("measure", "objective", np.full(6, np.inf), "infinite"),
        ("measure", "cutoff", 2, "outside"),
        ("backend", "fit", "a model", "Scorer"),
        ("backend", "cross_fit", None, "CrossFit"),
        ("backend", "cross_fit", CrossFit([answering(Scorer)], LABELS), "1 scorers for 2 splits"),
        ("backend", "cross_fit", CrossFit([answering(Scorer)] * 2, LABELS * np.nan), "NaN"),
        ("backend", "cross_fit", CrossFit([answering(Scorer)] * 2, LABELS, [0.3]), "losses"),
    ],
)
def test_a_wrong_answer_is_blamed_by_name(kind, method, answer, problem):
    with pytest.raises(PluginError, match=f"Odd .*{method}.*{problem}"):
        ask(kind, method, answer)


@pytest.mark.parametrize(
    ("margin", "problem"),
    [(np.zeros((3, 2)), "shape"), (np.full(3, np.inf), "infinite"), (TypeError(), "TypeError")],
)
def test_a_scorers_fault_is_blamed_on_its_backend(margin, problem):
    backend = REGISTRY.backend(answering(Backend, fit=answering(Scorer, margin=margin))).instance
    with pytest.raises(PluginError, match=f"backend Odd .*margin.*{problem}"):
        backend.cross_fit(SAMPLE, FOLDS, Context())


def test_a_blend_passes_the_blame_to_its_member():
    blend = REGISTRY.backend({"name": "blend", "members": [answering(Backend, fit=KeyError())]}).instance
    with pytest.raises(PluginError, match=r"^The backend Odd failed in fit"):
        blend.cross_fit(SAMPLE, FOLDS, Context())


def test_a_scorer_that_cannot_be_saved_or_ranked_is_named(tmp_path):
    scorer = ask("backend", "fit", answering(Scorer, importance=[1.0]))
    with pytest.raises(CannotSaveError, match="backend Odd cannot be saved"):
        scorer.save(tmp_path)
    with pytest.raises(PluginError, match="importance returned shape"):
        scorer.importance()


def test_what_is_not_the_plugins_fault_passes_through(tmp_path):
    with pytest.raises(InputError, match=r"^Give a prior$"):
        ask("noise", "mixture", InputError("Give a prior"))
    with pytest.raises(OSError, match="No space"):
        ask("backend", "fit", answering(Scorer, save=OSError("No space"))).save(tmp_path)


def test_sound_answers_pass():
    assert ask("estimator", "ceiling", np.float32(0.5)) == 0.5
    assert ask("noise", "mixture", (-1e-15, 0)) == (0, 0)
    assert ask("measure", "objective", [0, 0, 0, 0, 0, -np.inf])[-1] == -np.inf
    assert ask("measure", "value", LABELS) is LABELS
