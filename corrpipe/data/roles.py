"""Which column of a table plays which role."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import pandas as pd

from corrpipe.contracts.arguments import AtRandom
from corrpipe.contracts.varying import TIME
from corrpipe.data.cleaned import about_added_columns, added_columns, refuse_as_checks
from corrpipe.errors import AUDIT_INSTEAD, InputError, Notice
from corrpipe.spec.reading import Reading
from corrpipe.spec.schema import Data
from corrpipe.tables.labels.conditions import NoiseColumns, source_columns
from corrpipe.tables.labels.folding import Folding, TextCounts
from corrpipe.tables.names import columns_like, find_column, match_column, split_names

#: Repeated ids act as groups only if there are this many, and none (such as 0) has over this share of rows.
FEWEST_GROUPS, LARGEST_GROUP = 20, 0.2
_COMPATIBLE = ({"data.id", "data.group"}, {TIME, "data.group"})


@dataclass(frozen=True)
class Roles:
    """The columns that have each role, named as the table spells them. `others` is every column but the
    label.
    """

    label: str
    id: str | None
    group: str | None
    truth: str | None
    time: str | None
    #: The columns that tell the test rows from the rest.
    where: tuple[str, ...]
    scores: tuple[str, ...]
    features: tuple[str, ...]
    text: tuple[str, ...]
    noise: NoiseColumns
    weight: str | None
    subgroups: Mapping[str, Sequence[float] | None]
    others: tuple[str, ...]
    notices: tuple[Notice, ...]
    #: The columns of checks, with what is declared of how their rows were picked.
    checks: Mapping[str, AtRandom]
    #: The columns whose values, together, name a row's item.
    pair: tuple[str, ...] = ()
    #: The columns that are for the checker's eyes only.
    show: tuple[str, ...] = ()
    #: A soft label is rounded to positive from this value up.
    cut: float = 0.5
    #: The usual spellings in the columns `named_groups`.
    folding: Folding = field(default_factory=Folding)

    @property
    def named_groups(self) -> list[str]:
        """The columns whose values name sources or subgroups."""
        return source_columns(self.noise) + [name for name, edges in self.subgroups.items() if edges is None]

    def on_sheets(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Those of the frame's columns that a review sheet shows beside the id, in the table's order."""
        shown = {*self.features, *self.text, *self.pair, *self.show} - {self.id}
        return frame[[name for name in self.others if name in shown and name in frame]]

    def folded(self, counts: TextCounts, data: Data, later: TextCounts | None = None) -> "Roles":
        """These roles, with the spellings settled from the counts of the texts in `named_groups`.

        Those of `later` rows change no spelling of the others.
        """
        setting = data.read.letter_case if data.read else None
        folding = Folding.of(counts, setting) if later is None else Folding.of_earlier(counts, later, setting)
        return replace(self, folding=folding, notices=(*self.notices, *folding.notices))

    def grouped_by_id(self, frame: pd.DataFrame) -> "Roles":
        """These roles, with the id column as the group if ids repeat and nothing else groups the rows."""
        if self.group is not None or self.pair or self.id is None:
            return self
        sizes = frame[self.id].value_counts()
        repeats = len(sizes) >= FEWEST_GROUPS and 1 < sizes.iloc[0] <= LARGEST_GROUP * len(frame)
        return replace(self, group=self.id) if repeats else self


def assign_roles(
    columns: Sequence[str], data: Data, label: str, reading: Reading, table: str, per_vote: Sequence[str] = ()
) -> Roles:
    """Find the columns that the settings name. Those that have no role are the features.

    `per_vote` are the columns of an export that describe a vote, and which its items therefore lack.
    """

    def find(name: str, key: str) -> str:
        if (found := find_column(name, [*columns, *per_vote], table, key)) in per_vote:
            raise InputError(
                f"{key}: {found!r} differs between the votes on an item of {table}. Give it one value on all "
                "the lines of each item, or name another column.",
                key,
            )
        return found

    named = {"data.label": find(label, "data.label")}
    for key in ("id", "group", "truth", "time", "weight"):
        if (name := getattr(data, key)) is not None:
            named[f"data.{key}"] = find(name, f"data.{key}")
    where = tuple(find(name, "data.test.where") for name in (data.test and data.test.where) or ())
    where = (named[TIME],) if data.test and data.test.start is not None else where
    judged = tuple(find(name, "--score") for name in reading.scores)
    text = tuple(dict.fromkeys(find(name, "data.text") for name in data.text_columns))
    several = [*(("--score", name) for name in judged), *(("data.text", name) for name in text)]
    checks = _check_columns(columns, data, table)
    _refuse_double_roles([*named.items(), *several, *(("data.verified", name) for name in checks)])

    pair = tuple(find(name, "data.pair") for name in data.pair)
    answers = [(key, name) for key, name in named.items() if key in ("data.label", "data.truth")]
    answers += [("data.verified", name) for name in checks]
    _refuse_double_roles([*answers, *(("data.pair", name) for name in pair)])
    _refuse_votes(data.show, data, "data.show")
    show = tuple(dict.fromkeys(find(name, "data.show") for name in data.show))
    hidden = [*answers, *(("--score", name) for name in judged)]
    learned = [("data.text", name) for name in text if reading.has_backend]
    _refuse_double_roles([*hidden, *learned, *(("data.show", name) for name in show)])

    if TIME in reading.columns and data.time is None:
        raise InputError(
            "The noise model needs to know when each row began. Give noise.start or data.time.", "noise"
        )
    noise = {name: (named.get(name) or find(name, "noise"), kind) for name, kind in reading.columns.items()}
    spare = {column for column, _ in noise.values()}
    for key in ("data.label", "data.truth"):
        if named.get(key) in spare:
            _refuse_double_roles([(key, named[key]), ("noise", named[key])])

    others = [name for name in columns if name != named["data.label"]]
    ignored, notices = _ignored([*columns, *per_vote], data.ignore, table)
    for key, taken in (("data.ignore", ignored), ("data.test.where", where)):
        _refuse_double_roles([(key, name) for name in set(taken)] + [("data.text", name) for name in text])
    spare |= {*(pair if reading.has_backend else ()), *show} - set(text)  # An audit's sheet shows the item.
    used, added = {*named.values(), *where, *ignored, *judged, *spare, *checks}, added_columns(columns)
    notices += about_added_columns(added, named["data.label"], used)
    refuse_as_checks(added, checks)
    others = [name for name in others if name not in added]  # so that the table keeps its fingerprint
    features = tuple(name for name in others if name not in used)
    if not features and reading.has_backend and not reading.judges and reading.label_kind != "votes":
        raise InputError(
            f"No column of {table} is left to learn from. Add features, or take some out of data.ignore. "
            + AUDIT_INSTEAD,
            "data.ignore" if data.ignore else "data",
        )
    return Roles(
        label=named["data.label"],
        id=named.get("data.id"),
        group=named.get("data.group", pair[0] if len(pair) == 1 else None),
        truth=named.get("data.truth"),
        time=named.get(TIME),
        where=where,
        scores=judged,
        features=features,
        text=text,
        noise=noise,
        weight=named.get("data.weight"),
        subgroups={find(each.column, "data.subgroups"): each.edges for each in data.subgroups},
        others=tuple(others),
        notices=tuple(notices),
        checks=checks,
        pair=pair,
        show=show,
    )


def _check_columns(columns: Sequence[str], data: Data, table: str) -> dict[str, AtRandom]:
    """The columns that `data.verified` names. One that is also a labeller's is refused."""
    _refuse_votes(data.check_columns, data, "data.verified")
    return {
        find_column(each.column, columns, table, "data.verified"): each.random
        for each in data.verified
        if each.column is not None
    }


def _refuse_votes(names: Sequence[str], data: Data, key: str) -> None:
    """Raise if the setting `key` names a labeller's column."""
    for name in names:
        if any(columns_like(pattern, [name]) for pattern in split_names(data.labels, [name])):
            _refuse_double_roles([("data.label", name), (key, name)])


def _refuse_double_roles(roles: list[tuple[str, str]]) -> None:
    """Raise if these pairs of a setting and a column give one column two roles that conflict."""
    first: dict[str, str] = {}
    for key, column in roles:
        if column in first and {first[column], key} not in _COMPATIBLE:
            raise InputError(
                f"The column {column!r} is named by both {first[column]} and {key}. Give it one role.", key
            )
        first[column] = key


def _ignored(columns: Sequence[str], patterns: Sequence[str], table: str) -> tuple[set[str], list[Notice]]:
    """The columns that `data.ignore` names, and a warning for each pattern that matches none.

    A misspelt name is refused, since the column that was meant would become a feature.
    """
    ignored: set[str] = set()
    notices = []
    for pattern in patterns:
        if match_column(pattern, columns) is not None or not set(pattern) & set("*?"):
            ignored.add(find_column(pattern, columns, table, "data.ignore"))
            continue
        if not (matches := columns_like(pattern, columns)):
            message = f"The pattern {pattern!r} in data.ignore matches no column of {table}."
            notices.append(Notice("ignore_unmatched", message))
        ignored.update(matches)
    return ignored, notices
