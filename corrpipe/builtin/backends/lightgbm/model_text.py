"""Reading and editing a LightGBM model in its text form, where LightGBM has no quick call for the job."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from corrpipe.contracts import Floats, Ints

_FIRST_TREE, _END = "Tree=0\n", "end of trees\n"


def summed(terms: Sequence[tuple[float, str]]) -> str:
    """The text of one model that gives the weighted sum of these, which must have the same features."""
    trees = (
        _numbers(_parts(text)[1], "leaf_value|leaf_const|leaf_coeff", lambda x, by=by: repr(by * float(x)))  # type: ignore[misc]
        for by, text in terms
    )
    return _parts(terms[0][1])[0] + "".join(trees) + _END


def widened(text: str, columns: Ints, width: int) -> str:
    """The text of a model that was trained on these `columns`, changed to take all `width` columns."""
    header, trees = _parts(text)
    header, infos = header.split("feature_names=")[0], np.full(width, "none", dtype=object)
    infos[columns] = text.split("feature_infos=", 1)[1].split("\n", 1)[0].split()
    return (
        _numbers(header, "max_feature_idx", lambda _: str(width - 1))
        + f"feature_names={' '.join(map(str, range(width)))}\nfeature_infos={' '.join(infos)}\n\n"
        + _numbers(trees, "split_feature|leaf_features", lambda at: str(columns[int(at)]))
        + _END
    )


def splits(text: str) -> tuple[Ints, Floats]:
    """The column and the gain of each split, tree after tree."""
    return values(text, "split_feature", int), values(text, "split_gain", float)


def values(text: str, key: str, kind: type) -> NDArray[Any]:
    """All the numbers on the lines that have this key, tree after tree."""
    return np.array(" ".join(re.findall(rf"\n{key}=(.*)", text)).split(), dtype=kind)


def _parts(text: str) -> tuple[str, str]:
    """A model's header and its trees. The header loses `tree_sizes`, which any edit would make wrong."""
    header, first, trees = text.partition(_END)[0].partition(_FIRST_TREE)
    return re.sub(r"(?m)^tree_sizes=.*\n", "", header), first + trees


def _numbers(text: str, keys: str, change: Callable[[str], str]) -> str:
    """The text, with `change` applied to each number on the lines whose key matches the pattern `keys`."""
    return re.sub(
        rf"(?m)^({keys})=(.*)$",
        lambda line: f"{line[1]}={re.sub('[^ ]+', lambda number: change(number[0]), line[2])}",
        text,
    )
