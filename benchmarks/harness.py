"""Running a benchmark's cases one by one, keeping each result, so that a stopped benchmark resumes."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

Row = dict[str, Any]
#: What a benchmark yields: its tables, in Markdown.
Tables = Iterator[str]
RESULTS = Path(__file__).parent / "results"


@dataclass(frozen=True)
class Options:
    quick: bool = False
    fresh: bool = False
    trials: int | None = None

    def count(self, full: int, quick: int = 1) -> int:
        """The seeds or draws for a case, of which `trials` is the most."""
        return min(quick if self.quick else full, self.trials or full)


def collect(name: str, cases: Iterable[Row], measure: Callable[..., Row], options: Options) -> pd.DataFrame:
    """One row a case: its arguments, and what `measure` returned for them."""
    RESULTS.mkdir(exist_ok=True)
    path = RESULTS / f"{name}.jsonl"
    if options.fresh:
        path.unlink(missing_ok=True)
    text = path.read_text() if path.exists() else ""
    whole = text[: text.rfind("\n") + 1]
    if whole != text:
        path.write_text(whole)
    done = {json.dumps(line["case"]): line["found"] for line in map(json.loads, whole.splitlines())}
    rows = []
    for case in cases:
        if (key := json.dumps(case)) not in done:
            print(name, key, file=sys.stderr, flush=True)
            done[key] = measure(**case)
            with path.open("a") as file:
                file.write(
                    json.dumps({"case": case, "found": done[key]}, default=lambda each: each.item()) + "\n"
                )
        rows.append({**case, **done[key]})
    return pd.DataFrame(rows)


def covers(figure: Any) -> bool:
    return bool(figure.low - 1e-9 <= figure.true <= figure.high + 1e-9)
