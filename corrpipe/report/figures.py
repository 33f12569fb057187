"""Reading a result's figures: which rows each speaks of, and whether it may be shown as more than a range."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from corrpipe.inference.estimate import WEAKEST_FIRST
from corrpipe.report.formatting import Json
from corrpipe.tables.names import counted


def is_uncertain(result: Json) -> bool:
    return bool(result["verdict"] == "uncertain")


def is_verified(result: Json) -> bool:
    """Whether checks measured the noise. A prior that the user gave may still keep the verdict at "given"."""
    rates = [each for each in result["noise"].values() if isinstance(each, Mapping)]
    sources = {each.get("source", result["verdict"]) for each in rates}
    return "verified" in sources and sources <= {"verified", "given"}


def is_stronger(one: str, other: str) -> bool:
    """Whether one verdict rests on better evidence than the other."""
    return WEAKEST_FIRST.index(one) > WEAKEST_FIRST.index(other)


def has_votes(result: Json) -> bool:
    """Whether the result's `noise_by` lists labellers, and not sources of labels."""
    return len(result.get("noise_by", ())) > 1 and "auc_within_strata" not in result


def has_model(result: Json) -> bool:
    return any(result["metrics"].values())


def rate(result: Json, name: str) -> Json | None:
    """A noise rate or the prior. It is marked `is_range` if it rests on a range that the user gave."""
    if not (figure := result["noise"].get(name)):
        return None
    is_range = figure.get("source") == "given" and any(
        key.startswith("noise.") and key.endswith(".low") for key in _keys(result["params"])
    )
    return {"source": result["verdict"], **figure, "is_range": is_range}


def main_rates(result: Json) -> list[str]:
    """The two rates that describe the noise best, less any that is known to be zero."""
    noise = result["noise"]
    pair = ("rho_pos", "rho_neg") if noise.get("rho_pos") and noise.get("rho_neg") else ("alpha", "beta")
    return [name for name in pair if noise.get(name) and noise[name]["high"] > 1e-12]


def names_param(result: Json, key: str) -> bool:
    """Whether the user set this dotted key."""
    return any(each == key or each.startswith(f"{key}.") for each in _keys(result["params"]))


def _keys(params: Json, prefix: str = "") -> Iterator[str]:
    """The dotted keys of settings, which are nested in a result from Python."""
    for name, value in params.items():
        yield f"{prefix}{name}"
        if isinstance(value, Mapping):
            yield from _keys(value, f"{prefix}{name}.")


def own_rows(result: Json) -> str:
    """The rows of the result's own figures, as in "6,104 training rows"."""
    is_voted = any(
        isinstance(each, Mapping) and each.get("among") == "rows with a vote"
        for each in result["noise"].values()
    )
    return counted(result["rows"], "training row" if "test" in result else "row") + " with a vote" * is_voted


@dataclass(frozen=True)
class ModelFigures:
    """The metrics of one model on one set of rows, with the target `measure` first.

    `rows` is a phrase such as "400 test rows", and `name` is that of a score or a champion.
    """

    rows: str
    verdict: str
    metrics: Mapping[str, Json]
    name: str = ""

    @classmethod
    def of(cls, metrics: Json, measure: str, rows: str, verdict: str, name: str = "") -> "ModelFigures":
        """A figure that was stored without a source gets the verdict."""
        known = sorted((key for key in metrics if metrics[key]), key=lambda key: key != measure)
        return cls(rows, verdict, {key: {"source": verdict, **metrics[key]} for key in known}, name)


def on_own_rows(result: Json) -> ModelFigures:
    """The result's own metrics. Of two scores, those are the first's."""
    name = result["comparison"]["names"][0] if "comparison" in result else ""
    return ModelFigures.of(result["metrics"], result["measure"], own_rows(result), result["verdict"], name)


def on_test_rows(result: Json) -> ModelFigures | None:
    if not (test := result.get("test")):
        return None
    verdict = test.get("verdict") or result["verdict"]
    return ModelFigures.of(test["metrics"], result["measure"], counted(test["rows"], "test row"), verdict)


def leading(result: Json) -> list[ModelFigures]:
    """The metrics that answer how good the model is: those of any test rows, or of two scores, best first."""
    own, test = on_own_rows(result), on_test_rows(result)
    if compared := result.get("comparison"):
        name = compared["names"][1]
        both = [
            own,
            ModelFigures.of(compared["rival_metrics"], result["measure"], own.rows, own.verdict, name),
        ]
        return both[::-1] if compared["better"] == name else both
    return [test if test and test.metrics else own]
