"""How `init` sees that a table has one line a vote, and which columns name the item and the labeller."""

import re
import shlex
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd

from corrpipe.contracts import Ints
from corrpipe.data.exports import differing_columns, item_numbers
from corrpipe.errors import InputError, Notice
from corrpipe.spec.schema import Data
from corrpipe.spec.settings import Settings
from corrpipe.tables.features.selection import free_text
from corrpipe.tables.names import find_column, listed
from corrpipe.tables.values.cells import to_text

#: The keys with which a user names the two columns.
STATED = ("data.votes.id", "data.votes.labeller")
#: These match a name's words, as `_words` gives them.
_LABELLER = re.compile(
    r"(^| )(annotator|label?ler|worker|rater|judge|grader|reviewer|coder|voter|performer|toloker|turker"
    r"|contributor|(annotated|label?led|completed|rated) by)( (id|name|email))?$"
)
_ITEM = re.compile(r"(^| )(id|uuid|key|hitid|item|task|unit)$")
_OF_A_VOTE = re.compile(r"(^| )(id|at|time|timestamp|date|seconds|duration|confidence|comments?|notes?)$")
#: MTurk and Toloka begin the name of an answer with the key, and that of an item's own column with the value.
_PREFIXES = {"Answer.": "Input.", "OUTPUT:": "INPUT:"}
#: Label Studio numbers its votes in the first of these, and may work out the second from them.
_ANNOTATION, _AGREEMENT = "annotation_id", "agreement"
#: In a table of votes, the items have at least this many labellers on average,
_FEWEST_LABELLERS = 1.05
#: and at least this share of the lines are a labeller's first on their item.
_FEWEST_FIRST_VOTES = 0.8


def noise_name(settings: Settings) -> str:
    noise = settings.config.noise
    return str(noise["name"] if isinstance(noise, dict) else noise)


def votes_settings(
    frame: pd.DataFrame, label: str, data: Data, stated: Mapping[str, Any]
) -> tuple[dict[str, Any], list[Notice]]:
    """The changes to `data` that read the table as votes, or none; and a warning if that is in doubt.

    `stated` has those keys of `STATED` that the user set. Otherwise the labeller's column is known by its
    name. The item's must repeat under different labellers, while the other columns stay the same.
    """
    prefix = next((own for answer, own in _PREFIXES.items() if label.startswith(answer)), None)
    is_certain = bool(stated) or prefix is not None or _ANNOTATION in frame
    own_item, own_labeller = (
        find_column(str(stated[key]), list(frame), "the table", key) if key in stated else None
        for key in STATED
    )
    others, doubts = [name for name in frame if name != label], []
    for labeller in (
        [own_labeller] if own_labeller else [each for each in others if _LABELLER.search(_words(each))]
    ):
        rest = [name for name in others if name != labeller]
        for item in [own_item] if own_item else _possible_items(frame, rest, prefix):
            ids = [item] if isinstance(item, str) else item
            items = item_numbers(frame[ids])
            if not own_item and not _is_voted_on(items, frame[labeller]):
                continue
            varying, _ = differing_columns(frame, items, rest)
            constant = [name for name in rest if name not in (*ids, *varying)]
            unexplained = [name for name in varying if not _OF_A_VOTE.search(_words(name))]
            if is_certain or len(unexplained) <= len(constant) / 2:
                tools = [name for name in constant if _is_the_tools(name, prefix, frame)]
                return {
                    **dict.fromkeys(("data.path", "data.label")),
                    "data.votes": {"path": data.path, "id": item, "labeller": labeller, "label": label},
                    "data.id": data.id or (item if isinstance(item, str) else None),
                    "data.ignore": [*data.ignore, *tools] or None,
                }, []
            doubts += [_doubt(item, labeller, unexplained)] if isinstance(item, str) else []
    if stated:
        raise InputError(f"Name the columns of both the item and the labeller: set {' and '.join(STATED)}.")
    return {}, doubts[:1]


def _words(name: str) -> str:
    """A column's name as words in lower case: `WorkerId` and `worker_id` both give `worker id`."""
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def _possible_items(frame: pd.DataFrame, columns: list[str], prefix: str | None) -> Iterator[str | list[str]]:
    """The columns that are named like ids, those with the most values first; then the items' own content."""
    ids = [name for name in columns if _ITEM.search(_words(name))]
    yield from sorted(ids, key=lambda name: -item_numbers(frame[[name]]).max(initial=0))
    if prefix is not None:
        content = [name for name in columns if name.startswith(prefix)]
    else:  # Numbers and categories repeat by chance, but sentences do not.
        words = [
            name for name in columns if frame[name].dtype.kind == "O" and not _OF_A_VOTE.search(_words(name))
        ]
        content = [
            name for name in words if free_text(to_text(frame[name]).unique().to_pandas().to_frame(name))
        ]
    if content:
        yield content


def _is_voted_on(items: Ints, labellers: pd.Series) -> bool:
    """Whether these items are seen by several labellers, and seldom twice by the same one."""
    lines = pd.DataFrame({"item": items, "by": item_numbers(labellers.to_frame())})
    lines = lines[(lines >= 0).all(axis="columns")]
    least = max(_FEWEST_LABELLERS * lines["item"].nunique(), _FEWEST_FIRST_VOTES * len(lines), 1)
    return bool(len(lines.drop_duplicates()) >= least)


def _is_the_tools(name: str, prefix: str | None, frame: pd.DataFrame) -> bool:
    """Whether the labelling tool added this column. It may give the label away, as a control answer does."""
    return not name.startswith(prefix) if prefix else name == _AGREEMENT and _ANNOTATION in frame


def _doubt(item: str, labeller: str, varying: list[str]) -> Notice:
    return Notice(
        "maybe_votes",
        f"Each line was taken as a row, since lines of one {item!r} differ in {listed(varying, 3)}. If each "
        f"is a vote by {labeller!r}, repeat init with --set data.votes.id={shlex.quote(item)}.",
    )
