"""What trials are called: their settings in full, and the few characters that tell them apart."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from corrpipe.redaction import redact

#: About how many characters of a nested run's name MLflow's table shows, after a mark.
VISIBLE = 13


def spell(values: Mapping[str, Any]) -> str:
    """Settings as a short name, such as `backend=lightgbm(num_leaves=15), seed=1`."""
    return ", ".join(f"{key}={_spell_value(value)}" for key, value in values.items())


def _spell_value(value: Any) -> str:
    if isinstance(value, Mapping):
        options = spell({key: item for key, item in value.items() if key != "name"})
        return f"{value.get('name', '')}({options})".removesuffix("()")
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_spell_value, value))}]"
    return redact(value) if isinstance(value, str) else "default" if value is None else json.dumps(value)


def differences(trials: Sequence[Mapping[str, Any]]) -> list[str]:
    """For each trial's values, those that not all trials share, such as `logistic, f1`.

    Numbers keep their keys where there is room. Trials that would still look alike are numbered.
    """
    by_key = [_unshared([trial[key] for trial in trials], key) for key in trials[0]]
    own = [[pair for pairs in by_key for pair in pairs[at]] for at in range(len(trials))]
    keyed = [[word if word[:1].isalpha() else f"{key}={word}" for key, word in each] for each in own]
    bare = [[word for _, word in each] for each in own]
    for words, between in ((keyed, ", "), (bare, ", "), (bare, " ")):
        names = [between.join(each) for each in words]
        if _look_distinct(names) and (words is bare or max(map(len, names)) <= VISIBLE):
            return names
    return [f"#{at} {name}".strip() for at, name in enumerate(names, 1)]


def _look_distinct(names: Sequence[str]) -> bool:
    return len({name[:VISIBLE] for name in names if name}) == len(names)


def _unshared(values: Sequence[Any], key: str) -> list[list[tuple[str, str]]]:
    """For each of one key's values, the parts that some other value lacks, less any start that all share.

    A value with no such part, as a plugin without the options that the others have, is `plain`.
    """
    parts = [list(_parts(value, key.rpartition(".")[2])) for value in values]
    common = set(parts[0]).intersection(*parts)
    own = [[part for part in each if part not in common] for each in parts]
    words = {word for each in own for _, word in each}
    cut = _shared_start(words) if len(words) > 1 and max(map(len, words)) > VISIBLE else 0
    blank = [(key, "plain")] if words else []
    return [[(name, word[cut:]) for name, word in each] or blank for each in own]


def _shared_start(words: set[str]) -> int:
    """The length of the start that all share, up to a separator: `sales/2024-` in `sales/2024-01.csv`."""
    first = min(words, key=len)
    ends = [found.end() for found in re.finditer(r"[/_ -](?=.)", first)]
    return max((end for end in ends if all(word.startswith(first[:end]) for word in words)), default=0)


def _parts(value: Any, key: str) -> Iterator[tuple[str, str]]:
    """Each plain value within `value` as text, with the nearest key. A plugin's `name` stands for it."""
    if isinstance(value, Mapping):
        for inner, item in value.items():
            yield from _parts(item, key if inner == "name" else inner)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from _parts(item, key)
    else:
        yield key, _spell_value(value)
