"""What reading a table needs to know about the noise model, so that it can be read again with no plugin."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from corrpipe.contracts.noise import LabelKind, is_yes_no
from corrpipe.contracts.varying import ColumnKind
from corrpipe.errors import InputError
from corrpipe.spec.schema import Pipeline


@dataclass(frozen=True)
class Reading:
    """How a run reads its table: the kind of label, and the columns that it needs beside the features.

    `scores` are the columns to evaluate, and `models` the saved models. Runs store these fields by name.
    """

    label_kind: LabelKind
    two_samples: bool
    scores: tuple[str, ...] = ()
    #: The columns that the noise model asks for, each with its kind.
    columns: Mapping[str, ColumnKind] = field(default_factory=dict)
    models: tuple[str, ...] = ()
    #: False under `backend: none`. The columns that have no role are then only shown on review sheets.
    has_backend: bool = True

    @property
    def judges(self) -> bool:
        """Whether the run evaluates given scores or models, instead of training one."""
        return bool(self.scores or self.models)

    @property
    def audits(self) -> bool:
        """Whether the run has no scores at all, and so judges only the labels."""
        return not self.has_backend and not self.judges

    @property
    def yes_no(self) -> bool:
        return is_yes_no(self.label_kind)

    @property
    def is_case_control(self) -> bool:
        return self.two_samples and self.label_kind == "positive_unlabelled"


def check_labels(config: Pipeline, reading: Reading) -> None:
    """Raise unless the data have several votes a row exactly when the noise model reads votes."""
    data = config.data
    if reading.label_kind == "votes" and not data.is_one_table:
        raise InputError(
            "This noise model reads votes. Give data.path, with data.label or data.votes.", "noise"
        )
    if reading.label_kind != "votes" and (data.votes is not None or len(data.labels) > 1):
        raise InputError("The data have several votes a row, which need the noise model labellers.", "noise")


def check_audit(config: Pipeline, reading: Reading) -> None:
    """Refuse, where only the labels are judged, the keys that need a model."""
    needing = {
        "data.test": config.data.test,
        "data.text.model": config.data.text and config.data.text.model,
        "estimator": config.estimator,
        "measure": config.measure,
        "tracking.register": config.tracking.register_as,
    }
    for key, value in needing.items():
        if reading.audits and value is not None:
            raise InputError(f"{key} needs a model, and an audit (backend: none) has none. Remove it.", key)


def check_selection(config: Pipeline, reading: Reading) -> None:
    """Refuse the keys that have no meaning, or are not built, for the outcomes of investigated rows."""
    data = config.data
    unusable = {
        "inject": config.inject,
        "data.blank": data.blank,
        "data.positives": data.positives,
        "compute.dask": config.compute.dask,
    }
    for key, value in unusable.items():
        if reading.label_kind == "selected" and value is not None:
            raise InputError(
                f"{key} does not apply to selected labels. They are one table in memory, with true labels "
                "where a row was investigated and blanks elsewhere. Remove it.",
                key,
            )


def check_injection(config: Pipeline, reading: Reading) -> None:
    """Refuse an injection that the noise model could not have produced."""
    inject = config.inject
    if inject is None:
        return
    if not reading.yes_no or reading.label_kind == "votes":
        raise InputError(
            "inject changes plain labels, but this noise model reads confidences, probabilities or votes. "
            "Remove inject; to check the method, name a column of true labels in data.truth.",
            "inject",
        )
    if config.data.truth is not None:
        raise InputError(
            "inject takes the label for the truth, so there cannot be a data.truth too. "
            "Name the clean column in data.label, and remove data.truth.",
            "inject",
        )
    if reading.label_kind == "positive_unlabelled" and inject.rho_neg > 0:
        raise InputError(
            "inject.rho_neg labels negatives as positive, which a positive-unlabelled noise model rules out. "
            "Remove it, or use noise: ccn.",
            "inject.rho_neg",
        )
    if reading.is_case_control and inject.rho_pos == 0:
        raise InputError(
            "Under case-control, inject.rho_pos is the share of rows that form the unlabelled sample. "
            "Set it above 0, for instance to 0.7.",
            "inject.rho_pos",
        )
