"""MLflow's rules for registry names, applied before training instead of after it."""

import re

from corrpipe.errors import InputError


def check_model_name(name: str | None, alias: str | None) -> None:
    """Refuse a name or an alias that the registry would refuse, or that a model URI could not spell."""
    if name is not None and (not re.fullmatch(r"[^/:@?#\x00-\x1f]{1,250}", name) or name != name.strip(" .")):
        raise InputError(
            f"{name[:80]!r} cannot name a registered model. Use a name such as churn-model: at most 250 "
            "characters, none of / : @ ? #, and no space or dot at either end.",
            "tracking.register",
        )
    if alias is not None and (
        not re.fullmatch(r"[\w-]{1,250}", alias) or re.fullmatch(r"(?i)latest|v\d+", alias)
    ):
        raise InputError(
            f"{alias[:80]!r} cannot be an alias. Use letters, digits, _ and -, as in candidate; "
            "MLflow reserves latest, v1, v2 and so on.",
            "tracking.alias",
        )
