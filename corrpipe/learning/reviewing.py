"""Review sheets for a Python caller."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from corrpipe.contracts.arguments import Column, Table, Verified
from corrpipe.errors import InputError
from corrpipe.learning.findings import Findings
from corrpipe.learning.inputs import Inputs, require_rows, sheets_of
from corrpipe.review.drawing import Pick
from corrpipe.review.identity import Identity
from corrpipe.review.looks import draw_again
from corrpipe.review.pool import Pool
from corrpipe.review.routing import LABELLED, UNLABELLED
from corrpipe.review.sampling import draws_of, expectation_of, interleaved
from corrpipe.review.sheets import make_sheet
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.matrices import as_frame
from corrpipe.tables.names import listed, match_columns


@dataclass(frozen=True)
class Showing:
    """What a caller's sheets always show, which is the `text`, and the names of what they never show."""

    text: pd.DataFrame | None = None
    hidden: tuple[str, ...] = ()

    @classmethod
    def of(cls, features: Any, text: Sequence[str], *answers: Any) -> "Showing":
        """`text` names columns of the features. `answers` are the labels and the truth, as they came."""
        tables = [as_frame(each) for each in answers]
        names = [getattr(each, "columns", [getattr(each, "name", None)]) for each in tables]
        hidden = tuple(name for each in names for name in each if isinstance(name, str))
        if not text:
            return cls(None, hidden)
        frame = _named(features)
        return cls(frame[list(match_columns(text, list(frame)).values())], hidden)

    def columns(self, show: Any, rows: int) -> pd.DataFrame | None:
        """The text, and the columns of `show`, which has a line for each of the caller's `rows`."""
        if show is None:
            return self.text
        if isinstance(show, str):
            raise InputError(f"show takes a value for each row, as frame[{show!r}], and not a column's name.")
        require_rows("show", frame := _named(show), rows)
        if hidden := [name for name in frame if name in self.hidden]:
            raise InputError(f"show has {listed(hidden)}, whose labels would sway the checker. Leave it out.")
        return frame if self.text is None else pd.DataFrame({**self.text, **frame})


def _named(table: Any) -> pd.DataFrame:
    """Any table or column as a frame whose names are text, and whose index is each row's position."""
    return pd.DataFrame(as_frame(table)).rename(columns=str).reset_index(drop=True)


@dataclass(frozen=True)
class Reviewable:
    """What is kept of a caller's table of `size` rows, so that sheets can be drawn from it."""

    pools: Mapping[str, Pool]
    identities: Mapping[str, Identity]
    #: None in the pickles of a release that had no second looks.
    vocabulary: Vocabulary | None
    size: int
    seed: int
    showing: Showing

    @classmethod
    def of(cls, inputs: Inputs, found: Findings, seed: int, showing: Showing) -> "Reviewable":
        identities = {LABELLED: inputs.identity, UNLABELLED: inputs.unlabelled.identity}
        # `as_text` holds the caller's table, which a classifier must not keep.
        identities = {name: replace(each, as_text=None) for name, each in identities.items()}
        return cls(found.pools, identities, inputs.vocabulary, len(inputs.labels.values), seed, showing)


class Reviews:
    """Gives the classifier, and the result of an audit, their `review`."""

    _table: Reviewable

    @property
    def _reviewable(self) -> Reviewable:
        return self._table

    def review(
        self,
        rows: int = 300,
        pick: Pick = "informative",
        *,
        again: Verified | None = None,
        show: Column | Table | None = None,
    ) -> pd.DataFrame:
        """Draw rows whose true label someone should look up.

        Fill in the sheet's `verified` column from the top, and pass the sheet as `verified` to the call that
        was given the labels: `fit` or `audit`.

        Parameters
        ----------
        rows : int, default=300
            How many rows to draw. With `again`, it is the most, and only as many are drawn as are needed.
        pick : {"informative", "likeliest", "both"}, default="informative"
            "informative" is a random sample, weighted toward the rows that narrow the intervals most.
            "likeliest" lists the labels most likely to be wrong, which verifies no figure. "both" is a random
            sample that leans toward those.
        again : DataFrame or list of DataFrame, default=None
            Filled-in sheets, to draw a blind second look at: the rows whose answer overturned the label or
            whose answers disagree, mixed with some others. Then pass all the sheets.
        show : table of shape (n_rows, n_columns), default=None
            Columns to put on the sheet for the checker, such as `X` or a link, with a line for each label.
            A classifier's columns of text are on it anyway: it keeps them, and so does its pickle.

        Returns
        -------
        DataFrame
            The sheet. `row` is a position among the labels, `verified` is empty, and `ticket` records how
            the row was drawn. ``attrs["expectation"]`` says what the answers will bring.
        """
        table = self._reviewable
        shown = table.showing.columns(show, table.size)
        if again is None:
            draws = draws_of(table.pools, rows, pick, table.seed)
            expectation = expectation_of(draws)
        elif table.vocabulary is None:
            raise InputError(
                "This classifier was fitted by an older corrpipe. Fit it again for second looks."
            )
        else:
            sheets = sheets_of(again, table.vocabulary, table.size)
            names = [each.name for each in sheets]
            draws, expectation = draw_again(sheets, names, table.identities, rows, table.seed, fill=False)
        sheet = interleaved(
            [make_sheet(drawn, table.identities[name], shown) for name, drawn in draws.items()]
        )
        sheet.attrs["expectation"] = expectation
        return sheet
