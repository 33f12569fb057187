"""`require`: conditions that a result must meet."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, get_args

from corrpipe.errors import InputError, Notice, did_you_mean
from corrpipe.glossary import METRICS, NOISE
from corrpipe.inference.messages import CHECK_TEST_ROWS
from corrpipe.result import Verdict
from corrpipe.spec.bounds import PARTS, Bound, limits
from corrpipe.spec.class_gate import class_bounds
from corrpipe.spec.difference_gate import required_gaps

_VERDICTS = ("verdict", "test_verdict")
_ONLY_CLASSES = ("mislabelled", "classes")


class Condition(Protocol):
    def failure(self, result: Mapping[str, Any]) -> str | None:
        """A phrase on how this result, in its JSON form, fails the condition. None if it does not."""


@dataclass(frozen=True)
class Gate:
    """The conditions of a `require` block."""

    #: The verdicts allowed for `verdict` and for `test_verdict`, where the block names them.
    verdicts: Mapping[str, tuple[str, ...]]
    bounds: tuple[Condition, ...]

    def unmet(self, result: Mapping[str, Any]) -> tuple[str, ...]:
        """One phrase for each condition that this result, in its JSON form, fails."""
        found = {"verdict": result["verdict"], "test_verdict": result.get("test", {}).get("verdict")}
        failures = [
            f"the {name.replace('_', ' ')} is {found[name]}, not {' or '.join(allowed)}"
            for name, allowed in self.verdicts.items()
            if found[name] not in allowed
        ] + [bound.failure(result) for bound in self.bounds]
        failures.append(_defeat(result))
        return tuple(failure for failure in failures if failure)


def failed_requirement(failure: str) -> Notice:
    """The warning that a result carries for one of the phrases of `Gate.unmet`."""
    return Notice("requirement_failed", f"A requirement failed: {failure}.")


def _defeat(result: Mapping[str, Any]) -> str | None:
    """Why the model did not beat the champion, if there is one."""
    if not (champion := result.get("champion")) or champion["model"] is None:
        return None
    name, gain = champion["model"], champion["gain"]
    settle = f". To settle it, check test rows with `{CHECK_TEST_ROWS}`, and add that sheet to data.verified"
    if gain is None:
        return f"the test rows give no figures, so the model cannot be shown to beat {name}{settle}"
    decides = champion["conclusive"]
    lead = "its lead in {measure} is {value:z.4f} ({low:z.4f} to {high:z.4f})".format(**gain)
    if decides and (auc := champion["metrics"]["auc"]) and auc["high"] < 0.45:
        return f"{name} ranks the test rows backwards, so it was likely made for another positive class"
    if decides and gain["high"] < 0:
        return f"the model is worse than {name}: {lead}"
    if decides and gain["low"] > 0:
        return None
    doubt = "" if decides else ", but the test verdict is uncertain"
    can_settle = "observed" in result["test"]["metrics"]["auc"]  # Rows that have only a truth need no check.
    return f"the model cannot be shown to beat {name}: {lead}{doubt}{settle * can_settle}"


def make_gate(
    require: Mapping[str, Any],
    measure: str,
    more_is_better: bool,
    *,
    has_test: bool,
    has_truth: bool,
    has_scores: bool = True,
    has_classes: bool = False,
    subgroups: Sequence[str] = (),
) -> Gate:
    """Check a `require` block against the figures that the run will have."""
    directions: dict[str, bool | None] = {measure: more_is_better}
    directions |= {name: term.greater_is_better for name, term in (METRICS | NOISE).items()}
    places = _places(directions)
    verdicts, bounds = {}, list[Condition]()
    for name, wanted in require.items():
        key = f"require.{name}"
        if name not in (known := ("beats", "classes", "difference", *_VERDICTS, *places)):
            raise InputError(f"{key} is not a figure. {did_you_mean(name, known)}", key)
        _check_kind(name, places[name][-2] if name in places else name, has_classes)
        if (name in ("beats", "test_verdict") or "metrics" in places.get(name, ())) and not has_scores:
            raise InputError(f"{key} needs a model, and an audit (backend: none) has none. Remove it.", key)
        if (name in ("beats", "test_verdict") or "test" in places.get(name, ())[:1]) and not has_test:
            raise InputError(f"{key} needs held-out rows. Add data.test.", key)
        if name == "beats":
            if not (isinstance(wanted, str) and wanted.startswith("models:/")):
                raise InputError(f"{key} should name a registered model, as in models:/fraud@champion.", key)
            continue
        if name == "difference":
            bounds += required_gaps(wanted, subgroups)
            continue
        if name == "classes":
            bounds += class_bounds(wanted, has_scores, has_test)
            continue
        if name in _VERDICTS:
            verdicts[name] = _verdicts(wanted, key)
            continue
        place = places[name]
        if place[-1] == "true" and not has_truth:
            raise InputError(f"{key} needs true labels. Add data.truth.", key)
        bounds.append(Bound(name, place, *limits(wanted, directions[place[-2]], key)))
    return Gate(verdicts, tuple(bounds))


def _places(figures: Iterable[str]) -> dict[str, tuple[str, ...]]:
    """By the name of each condition on these figures, the path of keys to its number in a result."""
    places: dict[str, tuple[str, ...]] = {}
    for figure in figures:
        for suffix, part in PARTS.items():
            if figure not in NOISE:
                places[figure + suffix] = ("metrics", figure, part)
                places[f"test_{figure}{suffix}"] = ("test", "metrics", figure, part)
            elif part != "observed" or figure == "prior":
                places[figure + suffix] = ("noise", figure, part)
    return places


def _check_kind(name: str, figure: str, has_classes: bool) -> None:
    """Refuse a condition on a `figure` that this kind of label does not have."""
    key = f"require.{name}"
    if has_classes and figure not in (*_VERDICTS, "err", "ber", "f1", *_ONLY_CLASSES):
        raise InputError(
            f"{key} is only for a yes/no label. With data.classes, require err, ber, f1, mislabelled or a "
            "verdict, or one class's figure as in classes: {cat: {recall: 0.9}}.",
            key,
        )
    if not has_classes and figure in _ONLY_CLASSES:
        raise InputError(f"{key} needs data.classes. A yes/no label has rho_pos, rho_neg and prior.", key)


def _verdicts(wanted: Any, key: str) -> tuple[str, ...]:
    verdicts = tuple(map(str, wanted if isinstance(wanted, list | tuple) and wanted else [wanted]))
    for verdict in verdicts:
        if verdict not in get_args(Verdict):
            hint = did_you_mean(verdict, get_args(Verdict))
            raise InputError(f"{key}: {verdict!r} is not a verdict. {hint}", key)
    return verdicts
