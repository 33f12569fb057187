"""The choices of plugin that a label with more than two classes allows."""

from collections.abc import Mapping
from typing import Any

from corrpipe.errors import InputError
from corrpipe.learning.recipe import DEFAULT_ESTIMATOR, DEFAULT_MEASURE

NOISE_MODELS = ("ccn", "labellers")
_ALLOWED = {
    "noise": NOISE_MODELS,
    "estimator": (DEFAULT_ESTIMATOR,),
    "measure": (DEFAULT_MEASURE, "ber", "f1"),
}
#: Ends each refusal of what needs two classes.
TWO_INSTEAD = "To have two classes instead, list the positive ones in data.positive, without data.classes."
#: Ends each refusal of a saved model of classes.
PREDICT_FIRST = (
    "To evaluate it, write its probabilities with `corrpipe predict --keep LABEL`, and give that file to "
    "`corrpipe evaluate --score 'probability_*'`."
)


def check_plugins(specs: Mapping[str, Any]) -> None:
    """Refuse a noise model, estimator or measure that is only for two classes, or any option of one.

    `specs` has, for each of those keys, a name, a mapping of the name and options, or None for the default.
    """
    for key, allowed in _ALLOWED.items():
        spec = specs.get(key) or allowed[0]
        options = dict(spec) if isinstance(spec, Mapping) else {"name": spec}
        if (name := options.pop("name")) not in allowed:
            raise InputError(
                f"With more than two classes, {key} cannot be {name}. Choose from: {', '.join(allowed)}. "
                + TWO_INSTEAD,
                key,
            )
        for option, value in options.items():
            if value is not None:
                raise refusal(f"{key}.{option}")


def refusal(key: str) -> InputError:
    """The error for a setting that has no meaning, or is not built, for more than two classes."""
    return InputError(f"{key} does not apply to more than two classes. Remove it. {TWO_INSTEAD}", key)
