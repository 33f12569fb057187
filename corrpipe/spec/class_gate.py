"""`require.classes`: conditions on the figures of one class, or of every class."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from corrpipe.errors import InputError, did_you_mean
from corrpipe.glossary import METRICS, NOISE
from corrpipe.spec.bounds import Bound, limits
from corrpipe.tables.names import listed, match_column

KEY = "require.classes"
EVERY, TEST = "*", "test_"
_PLACES = {
    figure + suffix: (figure, part)
    for figure in ("prior", "mislabelled", "precision", "recall", "f1")
    for suffix, part in (("", "value"), ("_low", "low"), ("_high", "high"))
}
_PLACES |= {TEST + name: place for name, place in _PLACES.items() if place[0] in METRICS}


@dataclass(frozen=True)
class ClassBound:
    """A bound on the class of this `name`, or on `EVERY` class."""

    name: str
    bound: Bound

    def failure(self, result: Mapping[str, Any]) -> str | None:
        """Why this result, in its JSON form, fails the condition, if it does."""
        rows = result["test"] if self.bound.name.startswith(TEST) else result
        classes = {each["name"]: each for each in rows.get("classes") or ()}
        if not classes:
            return f"{self.bound.name} of a class is required, but this run cannot know it"
        if (match := match_column(self.name, classes)) is None and self.name != EVERY:
            return f"{KEY} names {self.name!r}, which is no class, among {listed(classes)}"
        failures = {
            name: replace(self.bound, name=f"{self.bound.name} of {name!r}").failure(classes[name])
            for name in (classes if match is None else [match])
        }
        failed = [name for name, failure in failures.items() if failure]
        if not failed:
            return None
        return f"{failures[failed[0]]}" + f", and it fails for {listed(failed[1:])} too" * (len(failed) > 1)


def check_names(wanted: Any, classes: Sequence[str]) -> None:
    """Refuse a condition on a class that is not one of these, which spares the training."""
    for name in map(str, wanted if isinstance(wanted, dict) else ()):
        if name != EVERY and match_column(name, classes) is None:
            raise InputError(f"{KEY} names {name!r}, which is no class. {did_you_mean(name, classes)}", KEY)


def class_bounds(wanted: Any, has_scores: bool, has_test: bool) -> list[ClassBound]:
    """Check the conditions of each class."""
    if not (isinstance(wanted, dict) and all(isinstance(each, dict) for each in wanted.values())):
        raise InputError(f"{KEY} should give each class its conditions, as in {{cat: {{recall: 0.9}}}}.", KEY)
    found = []
    for name, conditions in wanted.items():
        for condition, limit in conditions.items():
            key = f"{KEY}.{name}.{condition}"
            if (place := _PLACES.get(condition)) is None:
                raise InputError(
                    f"{key} is no figure of a class. {did_you_mean(str(condition), _PLACES)}", key
                )
            if place[0] in METRICS and not has_scores:
                raise InputError(
                    f"{key} needs a model, and an audit (backend: none) has none. Remove it.", key
                )
            if condition.startswith(TEST) and not has_test:
                raise InputError(f"{key} needs held-out rows. Add data.test.", key)
            more_is_better = (METRICS | NOISE)[place[0]].greater_is_better
            found.append(ClassBound(str(name), Bound(condition, place, *limits(limit, more_is_better, key))))
    return found
