"""A Python caller's arguments, as `Rows`."""

import sys
from dataclasses import dataclass, replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from corrpipe.contracts import Floats, Ints, LabelKind
from corrpipe.contracts.arguments import AtRandom
from corrpipe.contracts.varying import TIME
from corrpipe.errors import InputError, Notice, Progress, silent
from corrpipe.learning.class_limits import NOISE_MODELS, check_plugins
from corrpipe.learning.rates_from import about_other_labels
from corrpipe.learning.recipe import Recipe
from corrpipe.review.columns import checks_as_features, likely_checks
from corrpipe.review.identity import Identity
from corrpipe.review.routing import LABELLED, UNLABELLED, RowSet, answers_by_set, with_answers
from corrpipe.review.sheets import Sheet, outcome_sheets
from corrpipe.rows import Rows, Selection, rounding_cut
from corrpipe.tables.hashing import Hashes
from corrpipe.tables.labels.chances import about_give_aways, give_aways
from corrpipe.tables.labels.class_column import Classes, holds_classes, read_classes, read_voted_classes
from corrpipe.tables.labels.column import Labels, read_labels
from corrpipe.tables.labels.conditions import NoiseColumns, read_conditions, source_columns
from corrpipe.tables.labels.distinct import as_column
from corrpipe.tables.labels.folding import Folding
from corrpipe.tables.labels.items import read_items
from corrpipe.tables.labels.subgroups import read_subgroups
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.labels.votes import Cast, Votes
from corrpipe.tables.labels.weights import read_weights, weight_sums
from corrpipe.tables.matrices import as_frame
from corrpipe.tables.names import find_column, listed


@dataclass(frozen=True)
class Inputs:
    """The rows that have a label, and those that have none. `identity.rows` are positions among the
    caller's.
    """

    rows: Rows
    identity: Identity
    labels: Labels
    notices: list[Notice]
    unlabelled: RowSet
    vocabulary: Vocabulary


def read_inputs(
    features: Any,
    labels: Any,
    recipe: Recipe,
    positive: Any,
    *,
    groups: Any = None,
    truth: Any = None,
    verified: Any = None,
    verified_at_random: AtRandom = False,
    weights: Any = None,
    subgroups: Any = None,
    pair: Any = None,
    classes: Classes | None = None,
) -> Inputs:
    """Rows are matched by position, whatever their index. With `classes`, there are more than two."""
    vocabulary, read, votes = _read_labels(labels, recipe, positive, classes)
    given, features = features, _as_table(as_frame(features))
    for name, column in (("features", features), ("groups", groups), ("truth", truth)):
        require_rows(name, column, len(read.values))
    groups = None if groups is None else np.asarray(groups).reshape(-1)
    items = None if pair is None else _items(pair, groups, len(read.values))
    groups = items if groups is None else groups
    is_selected = recipe.label_kind == "selected"
    known = ~np.isnan(read.values) | is_selected
    rows, blank = np.flatnonzero(known), np.flatnonzero(~known)
    columns = _noise_columns(recipe, features)
    spare = [column for column, _ in columns.values()]
    sources = Folding.of_frame(features, source_columns(columns)) if columns else Folding()
    subgroups, folded = (None, ()) if subgroups is None else _subgroups(subgroups, len(known))
    notices = list(dict.fromkeys([*read.notices, *sources.notices, *folded]))
    if truth is not None:
        truth = vocabulary.read_argument(truth, "truth", "data.truth")
    weights = None if weights is None else read_sample_weight(weights, len(known))
    others = Rows.of(None, read.values, truth=truth, weights=weights).take(blank)
    others = replace(
        others, columns=None if features is None else _take(features, blank), positions=np.arange(len(blank))
    )
    features = features if known.all() or features is None else _take(features, rows)
    data = Rows.of(
        features.drop(columns=spare) if spare else features,
        read.values if known.all() else read.values[rows],
        weights=None if weights is None else weights[rows],
        subgroups=None if subgroups is None else subgroups.iloc[rows],
        conditions=read_conditions(features, columns, sources),
        votes=votes and votes[rows],
        groups=None if groups is None else groups[rows],
        items=None if items is None else items[rows],
        truth=None if truth is None else truth[rows],
    )
    sums = weight_sums(data.weights, data.labels)
    data, others = data.with_effective_weights(sums), others.with_effective_weights(sums)
    data = data.rounded(rounding_cut(data.labels)) if recipe.label_kind == "probability" else data
    if is_selected:
        data, left_out = _as_selected(data)
        notices += left_out
    identity = Identity.of(_as_fingerprinted(features, given), data, rows, names=vocabulary.in_messages)
    notices += about_other_labels(recipe.earlier, vocabulary)
    likely = likely_checks(data.columns, data.labels, vocabulary)
    notices += checks_as_features(likely, "`verified=`, and drop it from the features")
    sets = {
        LABELLED: RowSet(data, identity, columns=outcome_sheets("y", rows, data)),
        UNLABELLED: RowSet(others, Identity.of_values(others.columns, 1.0 * blank, blank)),
    }
    sheets = [] if verified is None else sheets_of(verified, vocabulary, len(known), verified_at_random)
    sets, about_sheets = with_answers(sets, answers_by_set(sheets, sets))
    return Inputs(
        sets[LABELLED].rows, identity, read, [*notices, *about_sheets], sets[UNLABELLED], vocabulary
    )


def _as_selected(rows: Rows) -> tuple[Rows, list[Notice]]:
    """The rows with their selection, less the columns that give it away, and a warning of those."""
    rows = rows.as_found()
    if not isinstance(rows.columns, pd.DataFrame):
        return rows, []
    names = give_aways(rows.columns, **vars(Selection.of(rows)))
    return replace(rows, columns=rows.columns.drop(columns=names)), about_give_aways(names)


def classes_in(labels: Any, recipe: Recipe, positive: Any) -> Classes | None:
    """The `classes` for `read_inputs`: "all" if the labels plainly have more than two, and otherwise None.

    Labels never do with a `positive`, or under a noise model that is only for two classes.
    """
    if positive is not None or recipe.noise.name not in NOISE_MODELS:
        return None
    return "all" if holds_classes(cast_of(labels).cells if recipe.label_kind == "votes" else labels) else None


def _read_labels(
    labels: Any, recipe: Recipe, positive: Any, classes: Classes | None
) -> tuple[Vocabulary, Labels, Votes | None]:
    if classes is None:
        read, votes = labels_of(labels, recipe.label_kind, positive)
        return Vocabulary(read.spelling, positive, read.classes), read, votes
    if positive is not None:
        raise InputError("`positive` makes two classes of the labels, and `classes` keeps all. Give one.")
    check_plugins(recipe.specs)
    if recipe.label_kind == "votes":
        return read_voted_classes(cast_of(labels), len(labels), classes, "votes", trains=recipe.trains)
    return *read_classes(as_column(labels, "label", None), classes, "label", trains=recipe.trains), None


def labels_of(labels: Any, kind: LabelKind, positive: Any) -> tuple[Labels, Votes | None]:
    if kind != "votes":
        return read_labels(labels, kind, positive=positive), None
    cast = cast_of(labels)
    votes, majority = cast.read(len(labels), "votes", positive)
    return majority, votes


def cast_of(votes: Any) -> Cast:
    votes = as_frame(votes)
    if np.ndim(np.array(votes, object) if isinstance(votes, list | tuple) else votes) != 2 or sparse.issparse(
        votes
    ):
        raise InputError(
            "Under labellers, the labels are a table of rows by labellers, with NaN for no vote."
        )
    return Cast.of_columns(pd.DataFrame(votes).reset_index(drop=True))


def read_sample_weight(weights: Any, rows: int) -> Floats:
    if (column := np.asarray(weights)).shape != (rows,):
        raise InputError(f"sample_weight has the shape {column.shape}, and the labels have {rows:,} rows.")
    return read_weights(pd.Series(column), "sample_weight")


def _subgroups(given: Any, rows: int) -> tuple[pd.DataFrame, tuple[Notice, ...]]:
    """Each row's subgroups by name, and the notes on spellings that were taken as one."""
    frame = pd.DataFrame(as_frame(given)).rename(columns=str)
    require_rows("subgroups", frame, rows)
    folding = Folding.of_frame(frame, list(frame.columns))
    if (read := read_subgroups(frame, dict.fromkeys(frame.columns), folding)) is None:
        raise InputError("subgroups has no column.")
    return read, folding.notices


def _items(pair: Any, groups: Any, rows: int) -> Hashes:
    if isinstance(pair, str):
        raise InputError(f"pair takes a value for each row, as frame[{pair!r}], and not a column's name.")
    frame = pd.DataFrame(as_frame(pair)).reset_index(drop=True)
    require_rows("pair", frame, rows)
    if frame.columns.empty:
        raise InputError("pair has no column.")
    return read_items(frame, groups)


def _noise_columns(recipe: Recipe, features: Any) -> NoiseColumns:
    wanted = recipe.method.columns
    if TIME in wanted:
        raise InputError(f"{recipe.noise.name} needs `start`, the column of X that says when each row began.")
    if wanted and not isinstance(features, pd.DataFrame):
        raise InputError(
            f"The noise model reads {listed(wanted)}, so the features must be a DataFrame with it."
        )
    return {name: (find_column(name, list(features), "X", "noise"), kind) for name, kind in wanted.items()}


def _take(features: Any, rows: Ints) -> Any:
    return features.iloc[rows] if isinstance(features, pd.DataFrame) else features[rows]


def require_rows(name: str, column: Any, rows: int) -> None:
    if column is not None and (found := column.shape[0] if hasattr(column, "shape") else len(column)) != rows:
        raise InputError(
            f"Inconsistent numbers of samples: {name} has {found:,} rows, and the labels {rows:,}."
        )


def seed_of(random_state: Any) -> int:
    """A whole number is the seed. None or a RandomState gives one, as in scikit-learn."""
    if isinstance(random_state, Integral) and 0 <= int(random_state) < 2**31:
        return int(random_state)
    from sklearn.utils import check_random_state

    return int(check_random_state(random_state).randint(2**31 - 1))


def progress_of(recipe: Recipe) -> Progress:
    """The library is silent, but for a pretrained encoder, which can take minutes."""
    return partial(print, file=sys.stderr) if recipe.text.model else silent


def _as_table(features: Any) -> Any:
    if features is None or isinstance(features, pd.DataFrame | np.ndarray):
        return features
    if sparse.issparse(features):
        return features.tocsr()
    array = np.asarray(features)
    return np.asarray(features, dtype=object) if array.dtype.kind in "US" else array


def _as_fingerprinted(features: Any, given: Any) -> Any:
    """Review sheets know a Polars or Arrow table of numbers by the fingerprint of its array."""
    converted = isinstance(features, pd.DataFrame) and not isinstance(given, pd.DataFrame)
    if converted and all(dtype.kind in "biuf" for dtype in features.dtypes):
        return features.to_numpy(np.float32)
    return features


def sheets_of(verified: Any, vocabulary: Vocabulary, rows: int, random: AtRandom = False) -> list[Sheet]:
    """`verified` is a review sheet, or a true label or a blank for each of the `rows`.

    It may also be a list of sheets, which may include such columns.
    """
    if random not in (True, False, None, "within_label"):
        raise InputError(f'verified_at_random is {random!r}. Give True, False or "within_label".')
    answers = partial(vocabulary.read_argument, name="verified")
    sheets = []
    is_list = isinstance(verified, list | tuple) and any(isinstance(each, pd.DataFrame) for each in verified)
    for at, each in enumerate(verified if is_list else [verified], 1):
        if not isinstance(each, pd.DataFrame):
            require_rows("verified", each, rows)
            sheets.append(Sheet.of_column("verified", np.arange(rows), answers(each), random))
        elif "verified" in each:
            sheets.append(Sheet(f"Sheet {at}", each, answers(each["verified"]), random))
        else:
            raise InputError("A review sheet needs its `verified` column, filled in with the true labels.")
    return sheets
