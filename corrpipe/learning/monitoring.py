"""`corrpipe.monitor`, and the steps that the command shares: tally each piece, and judge the sum."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.builtin.report_dates import Moment, as_days
from corrpipe.contracts import Floats
from corrpipe.contracts.arguments import Column, Table
from corrpipe.errors import InputError, warn
from corrpipe.inference.reliability import unknown
from corrpipe.learning.classifier import CorruptedLabelClassifier
from corrpipe.learning.inputs import read_sample_weight, require_rows
from corrpipe.learning.label_memory import LabelMemory
from corrpipe.learning.model import Model, Predictor
from corrpipe.learning.provenance import versions_of
from corrpipe.monitoring import messages
from corrpipe.monitoring.columns import moved_columns
from corrpipe.monitoring.drift_warnings import with_drift_warnings
from corrpipe.monitoring.judging import judge, judge_roughly
from corrpipe.monitoring.labels import BatchLabels
from corrpipe.monitoring.reference import LabelRates, Reference
from corrpipe.monitoring.remembering import stand_in
from corrpipe.monitoring.sides import side_counts
from corrpipe.monitoring.tally import POSITIVE, BatchTally, checksum_of, copy_products, label_masses
from corrpipe.result import METRICS, RATES, Batch, Figure, Gain, Result
from corrpipe.tables.labels.distinct import as_column
from corrpipe.tables.matrices import as_frame, as_matrix
from corrpipe.tables.text.embedding import Effort


@dataclass(frozen=True)
class Monitor:
    """Tallies the pieces of a batch, and gives the result of their sum. `Monitor.of` makes one.

    `as_of` is the day up to which reports are known, where they come late. By default it is the batch's last.
    """

    model: Model
    as_of: Moment | None = None

    @classmethod
    def of(cls, model: Predictor, with_labels: bool = False, as_of: Moment | str | None = None) -> "Monitor":
        """Refuses a model of more classes, and labels that the model's noise rates do not describe."""
        if not isinstance(model, Model):
            raise InputError(messages.CLASSES)
        found = cls(model, _moment(as_of))
        if with_labels and model.reference is not None and found.rates is None:
            raise InputError(messages.NO_RATES.format(name=found._plugin("noise")))
        if as_of is not None and model.reference is not None and not (found.rates and found.rates.by_age):
            raise InputError(
                "as_of is for a model that was trained under pu_delayed. Remove it.", "noise.as_of"
            )
        return found

    @cached_property
    def reference(self) -> Reference:
        model = self.model
        return model.reference or stand_in(model.posterior, model.calibration.margin_at(model.threshold))

    @property
    def rates(self) -> LabelRates | None:
        return self.reference.rates

    @property
    def label_columns(self) -> list[str]:
        """The columns that labels need beside the model's features: their source, or their dates."""
        return list(LabelMemory.of(self.model).columns.values())

    def tally(self, table: Any, labels: pd.Series | None = None, weights: Floats | None = None) -> BatchTally:
        """Score one piece of a batch, and count it. `labels` are as the table spells them."""
        model, encoder = self.model, self.model.encoder
        features, notices = encoder.transform_noting(table, Effort(model.threads))
        if not len(margins := model.margins(features)):
            return BatchTally()
        flagged, census = model.calibration(margins) >= model.threshold, encoder.census(features)
        reference, size = self.reference, len(self.reference.curve)
        bins = np.searchsorted(reference.edges, margins, side="right")
        bins = np.where(flagged, np.maximum(bins, reference.cut), np.minimum(bins, reference.cut - 1))
        weights = np.ones(len(bins)) if weights is None else weights
        squares = np.bincount(bins, weights**2, size).astype(float)
        if reference.ties_are_copies:
            squares = squares + copy_products(margins, bins, weights, size)
        mass = np.bincount(bins, weights, size).astype(float)
        tally = BatchTally(len(bins), int(flagged.sum()), mass, squares, census, tuple(notices))
        by_side = side_counts(encoder, reference.column_edges, features.values, flagged, weights)
        tally = replace(tally, side_counts=by_side[0], side_squares=by_side[1])
        tally = replace(tally, checksum=checksum_of(encoder, features))
        if labels is None or self.rates is None:
            return tally
        memory = LabelMemory.of(model)
        read = memory.read(labels)
        keys, last_day, plain_times = memory.keys(self.rates, table, read, self.as_of)
        masses = label_masses(keys, read, bins, weights, size)
        return replace(tally, labels=masses, last_day=last_day, plain_times=plain_times)

    def result(self, tally: BatchTally) -> Result:
        """The result of a batch, from the sum of its pieces' tallies."""
        if not tally.mass.any():
            raise InputError("The batch has no rows, or none with a weight. Give it some.")
        model, reference, labels, ages = self.model, self.reference, None, list[str]()
        columns, notices = moved_columns(model.encoder, reference, tally), list(tally.notices)
        if self.rates is not None and tally.labels is not None:
            as_of = tally.last_day if self.as_of is None else as_days(self.as_of)
            labels = BatchLabels.of(
                self.rates, reference.cut, tally, tally.labels, as_of, LabelMemory.of(model).blank
            )
            notices += [messages.unknown_sources(labels.unknown)] if labels.unknown else []
            if self.rates.by_age:
                day = f"{as_of:.12g}" if tally.plain_times else str(np.datetime64(int(np.floor(as_of)), "D"))
                ages.append(messages.aged(day, self.as_of is not None))
            labels = labels if labels.mass.any() else None
        found = (
            judge(reference, tally, columns, labels) if model.reference else judge_roughly(reference, tally)
        )
        figures, measure = found.figures(reference, tally), self._plugin("measure")
        prior, measure = figures["prior"], measure if measure in METRICS else "err"
        weight, used = (
            float(tally.mass.sum()),
            np.zeros(2) if labels is None else labels.mass.sum(axis=(1, 2)),
        )
        count, low, high = (round(each * weight, 1) for each in (prior.value, prior.low, prior.high))
        training = {name: Figure(**each) for name, each in model.extras.get("training", {}).items()}
        result = Result(
            rows=tally.rows,
            threshold=model.threshold,
            verdict=found.verdict,
            reasons=(*found.reasons, *ages),
            next_step=found.next_step,
            noise_name=self._plugin("noise"),
            noise={**dict.fromkeys(RATES), "prior": prior},
            measure=measure,
            metrics={name: figures.get(name) for name in METRICS},
            correction=Gain(measure, 0.0, 0.0, 0.0),
            best_threshold=None,
            uncorrected_threshold=None,
            score_range=None,
            curves={},
            sensitivity={},
            warnings=(*found.notices, *notices),
            positive_label=LabelMemory.of(model).positive_label,
            calibration=unknown("A new batch has no true labels. Its model's own run may tell."),
            fingerprint=tally.fingerprint,
            versions=versions_of(model.plugins, model.encoder.text is not None),
            batch=Batch(
                Figure(count, low, high, source=found.verdict),
                tally.flagged,
                found.assumption,
                None if model.encoder.profile is None else columns.moves,
                training,
                float(used.sum()),
                float(used[POSITIVE]),
                weight=None if weight == tally.rows else weight,
            ),
        )
        return with_drift_warnings(result, model.encoder, tally)

    def _plugin(self, kind: str) -> str:
        return str(next(each["name"] for each in self.model.plugins if each["kind"] == kind))


def monitor(
    model: CorruptedLabelClassifier | Predictor,
    X: Table,
    labels: Column | None = None,
    *,
    sample_weight: Column | None = None,
    as_of: Moment | str | None = None,
) -> Result:
    """Estimate how many rows of a new batch are truly positive, and how well the model does on them.

    No labels are needed if each class looks as it did in training, and only their shares have changed. Where
    the scores or the columns show otherwise, the figures are ranges, and the verdict is "uncertain".

    Parameters
    ----------
    model : CorruptedLabelClassifier or Model
        A fitted classifier of a yes/no label, or what `load` gives.
    X : table of shape (n_rows, n_features)
        The batch, with the columns of training. Labels also need those that the noise model reads.
    labels : array-like of shape (n_rows,), default=None
        The labels so far, with a blank for none. They are taken to err, and to come late, as in training.
    sample_weight : array-like of shape (n_rows,), default=None
        How many of the population each row represents.
    as_of : date, str or float, default=None
        Under "pu_delayed", the day up to which reports are known. By default, the last date in `X`.

    Returns
    -------
    Result
        Its `noise["prior"]` and `metrics` are those of these rows. Its `batch` has their number of true
        positives, the assumption behind that, and the columns that have moved.

    Raises
    ------
    InputError
        If an argument cannot be used. The message gives the cause and the fix.

    Warns
    -----
    CorrpipeWarning
        For each of the result's `warnings`.

    Examples
    --------
    Train where half of the rows are positive, and monitor a batch in which a tenth are.

    >>> from sklearn.datasets import make_blobs
    >>> from corrpipe import CorruptedLabelClassifier, monitor
    >>> X, y = make_blobs([1000, 1000], centers=[[-2, 0], [2, 0]], random_state=0)
    >>> model = CorruptedLabelClassifier(backend="logistic").fit(X, y)
    >>> batch, _ = make_blobs([900, 100], centers=[[-2, 0], [2, 0]], random_state=1)
    >>> result = monitor(model, batch)
    >>> result.verdict, round(result.noise["prior"].value, 1)
    ('estimated', 0.1)
    """
    trained = model._trained if isinstance(model, CorruptedLabelClassifier) else model
    if not isinstance(trained, Predictor):
        raise InputError(
            f"model is a {type(model).__name__}. Give a fitted classifier, or what `load` gives."
        )
    steps, X = Monitor.of(trained, labels is not None, as_of), as_frame(X)
    column = None if labels is None else as_column(labels, "labels", None)
    rows = (X if isinstance(X, pd.DataFrame) else as_matrix(X)).shape[0]
    if column is not None:
        require_rows("X", X, len(column))
    weights = None if sample_weight is None else read_sample_weight(sample_weight, rows)
    result = steps.result(steps.tally(X, column, weights) if rows else BatchTally())
    warn(result.warnings)
    return result


def _moment(as_of: Moment | str | None) -> Moment | None:
    if not isinstance(as_of, str | np.datetime64):
        return as_of
    try:
        moment: Moment = pd.to_datetime(str(as_of), format="ISO8601").to_pydatetime()
    except ValueError:
        raise InputError(f"as_of is {as_of!r}. Write a date such as 2025-01-01, or give a number.") from None
    return moment
