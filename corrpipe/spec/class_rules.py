"""What a pipeline with `data.classes` cannot have, and what only such a pipeline can."""

from corrpipe.errors import InputError
from corrpipe.learning.class_limits import PREDICT_FIRST, check_plugins, refusal
from corrpipe.spec.class_gate import check_names
from corrpipe.spec.schema import PLUGIN_KEYS, Pipeline


def check_classes(config: Pipeline, models: tuple[str, ...]) -> None:
    """Refuse the keys that do not suit the number of classes. `models` are the saved models to evaluate."""
    data, inject = config.data, config.inject
    if data.classes is None:
        if inject is not None and (inject.to or inject.matrix):
            key = "inject.to" if inject.to else "inject.matrix"
            raise InputError(f"{key} is for data.classes. Two classes take rho_pos and rho_neg.", key)
        return
    if data.positive is not None:
        raise InputError(
            "data.positive makes two classes of the label, and data.classes keeps them all. Remove one.",
            "data.positive",
        )
    check_plugins({key: getattr(config, key) for key in PLUGIN_KEYS})
    is_set = {
        "data.positives": data.positives is not None,
        "data.blank": data.blank == "unlabelled",
        "require.beats": "beats" in config.require,
    }
    if key := next(filter(is_set.__getitem__, is_set), ""):
        raise refusal(key)
    if models:
        raise InputError(f"--model takes a model of two classes only. {PREDICT_FIRST}")
    if not isinstance(data.classes, str):
        check_names(config.require.get("classes"), [str(name) for name in data.classes])
    if inject is not None and inject.rho_neg not in (0, inject.rho_pos):
        raise InputError(
            "With data.classes, inject.rho_pos is the share of each class that gets another label, and there "
            "are no negatives. Remove rho_neg. For a rate of each class's own, give inject.matrix.",
            "inject.rho_neg",
        )
