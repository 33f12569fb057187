"""`require` for `corrpipe monitor`: conditions that a new batch must meet."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from corrpipe.errors import InputError
from corrpipe.glossary import METRICS
from corrpipe.spec.gate import Gate, make_gate
from corrpipe.tables.names import counted, listed

#: The conditions on the number of columns that moved: all, or those that no change of the prior explains.
COUNTS = ("moved", "unexplained")
#: The conditions that mean the same for a batch as for a run.
SHARED = ("verdict", *(name + end for name in ("prior", *METRICS) for end in ("", "_low", "_high")))


@dataclass(frozen=True)
class FewMoved:
    """One of the `COUNTS`, and the most columns that it allows."""

    name: str
    most: int

    @classmethod
    def of(cls, name: str, wanted: Any) -> "FewMoved":
        most = wanted["max"] if isinstance(wanted, dict) and list(wanted) == ["max"] else wanted
        if type(most) is not int or most < 0:
            raise InputError(f"require.{name} should be a whole number: the most columns that may move.")
        return cls(name, most)

    def failure(self, result: Mapping[str, Any]) -> str | None:
        if (moves := result["batch"]["moved"]) is None:
            return f"{self.name} is required, but this model keeps no profile of its columns"
        names = [each["column"] for each in moves if self.name == "moved" or not each["explained"]]
        if len(names) <= self.most:
            return None
        return (
            f"{self.name} is {counted(len(names), 'column')} ({listed(names)}), above the allowed {self.most}"
        )


def batch_gate(require: Any) -> Gate:
    """Check a `require` block against the figures that a batch has."""
    if not isinstance(require, dict):
        raise InputError("require should be a block of keys, as in --set require.recall_low=0.8.")
    for name in require:
        if name not in (*SHARED, *COUNTS):
            raise InputError(
                f"require.{name} is not a condition on a batch. Choose from verdict, {', '.join(COUNTS)}; or "
                f"prior, {', '.join(METRICS)}, each also with _low or _high."
            )
    shared = {name: wanted for name, wanted in require.items() if name in SHARED}
    gate = make_gate(shared, "err", False, has_test=False, has_truth=False)
    counts = (FewMoved.of(name, wanted) for name, wanted in require.items() if name in COUNTS)
    return replace(gate, bounds=(*gate.bounds, *counts))
