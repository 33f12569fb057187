"""Writing a run's table again, with each row's best label."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from corrpipe.commands.clean_columns import CleanColumns
from corrpipe.contracts import Mask
from corrpipe.data.checksum import checksum_of
from corrpipe.data.exports import by_item
from corrpipe.data.preparing import Prepared, assemble
from corrpipe.data.query import run_query
from corrpipe.data.sources import read_source, table_name
from corrpipe.data.verbatim import Verbatim
from corrpipe.errors import InputError, Notice
from corrpipe.files import refuse_overwrite
from corrpipe.review.cleaning import BLANK, INFERRED, CleanLabels, relabelled
from corrpipe.review.identity import labels_with_copies
from corrpipe.review.routing import LABELLED
from corrpipe.runs.cleaning import gathered, layout_of, why_not_cleaned
from corrpipe.runs.outputs import CLEAN, RESULT, SUSPECTS
from corrpipe.runs.stored import reading_of, settings_of, stored_source
from corrpipe.spec.settings import DEFAULT_FILE, Settings
from corrpipe.tables.labels.classes import stored_vocabulary
from corrpipe.tables.writing import write_batches
from corrpipe.tracking import Store
from corrpipe.tracking.finding import FoundRun

OLDER_RUN = Notice(
    "older_run",
    "That run was made by an older corrpipe, which kept too little to tell from its checks whether other "
    "labels should change. Repeat the run, and clean the new one.",
)


@dataclass(frozen=True)
class Inferred:
    """A count of inferred labels, and how many of them are expected to be wrong."""

    rows: int
    wrong: float

    @classmethod
    def among(cls, rows: Mask, labels: CleanLabels) -> "Inferred":
        probability = labels.probability[rows & (labels.sources == INFERRED)]
        return cls(len(probability), float((1 - probability).sum(dtype=float)))


@dataclass(frozen=True)
class Cleaned:
    """What `clean` wrote. `rows` counts the file's rows, and all else the run's, which may be items.

    Of the given labels, some were `changed`, by a check or by inference (`overruled`), and some are
    `doubtful`: kept, although likelier wrong than right. `filled` are the rows that had no label. In all,
    `still_wrong` labels are expected to be wrong.
    """

    verdict: str
    rows: int
    changed: int
    overruled: Inferred
    doubtful: int
    filled: Inferred
    still_wrong: float
    notices: list[Notice]


def write_clean(reference: str, out: Path, store: Store) -> Cleaned:
    """Write every row and column of the run's table, and three more that hold each row's best label."""
    run = store.find.run(reference, needs="rows")
    source, result = stored_source(run), json.loads((run.folder / RESULT).read_bytes())
    settings, reading = settings_of(source, store.project).amended({"require": None}), reading_of(source)
    data, is_older = settings.config.data, "checksum" not in source
    if cause := why_not_cleaned(settings.config, reading, bool(source.get("partitioned"))):
        raise InputError(f"Run {run.id} {cause}")
    refuse_overwrite(
        out, [*settings.inputs, *_database(settings), settings.folder / DEFAULT_FILE, run.folder]
    )
    with _blaming(run):
        if data.sql is not None:  # It is run once, since its rows may come in another order the next time.
            settings = replace(settings, frame=run_query(data.sql, settings.folder))
        if is_older:
            prepared = assemble(settings, reading)
            labels = _of_older_run(prepared, source["fingerprint"], run, result)
            label, vocabulary = prepared.roles.label, prepared.vocabulary
        else:
            labels = CleanLabels.load(run.folder / CLEAN) if _is_unchanged(settings, source) else None
            label, vocabulary = source["label"], stored_vocabulary(source["vocabulary"])
        table = Verbatim.of(settings, reading, label)
    if labels is None:
        name = table_name(data) or f"{data.positives} or {data.unlabelled}"
        raise InputError(
            f"The table ({name}) has changed since run {run.id}. Repeat the run, and clean the new one."
            + " A query needs an ORDER BY, to give its rows in one order." * (data.sql is not None)
        )
    items = by_item(read_source(settings), data.export)[1] if data.export else None
    has_classes = reading.label_kind in ("binary", "positive_unlabelled", "selected")
    columns = CleanColumns(labels, label if has_classes else None, vocabulary, items)
    batches = (table.suited(columns.added_to(batch), out) for batch in table.batches)
    write_batches(batches, out, table.separator, table.is_text)
    return Cleaned(
        verdict=result["verdict"],
        rows=columns.rows,
        changed=labels.changed,
        overruled=Inferred.among(labels.given != BLANK, labels),
        doubtful=int((labels.probability < 0.5).sum()),
        filled=Inferred.among(labels.given == BLANK, labels),
        still_wrong=float(np.nansum(1 - labels.probability, dtype=float)),
        notices=columns.notices + [OLDER_RUN] * (is_older and result["verdict"] == "verified"),
    )


def _database(settings: Settings) -> list[Path]:
    """The file of the database that the run queried, if it is one."""
    sql = settings.config.data.sql
    return [settings.path(sql.uri.partition(":///")[2])] if sql and ":///" in sql.uri else []


@contextmanager
def _blaming(run: FoundRun) -> Iterator[None]:
    """Say in any `InputError` of the block that it is about what this run read."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Run {run.id} cannot be cleaned. {error}") from None


def _is_unchanged(settings: Settings, source: dict[str, Any]) -> bool:
    """Whether the table is the run's: by its files' bytes if they are local, and else by its values."""
    if source["checksum"] is not None:
        return bool(checksum_of(settings) == source["checksum"])
    prepared = assemble(settings.amended({"data.verified": []}), reading_of(source))
    return bool(layout_of(prepared) == source["layout"])


def _of_older_run(
    prepared: Prepared, fingerprint: str, run: FoundRun, result: dict[str, Any]
) -> CleanLabels | None:
    """The best labels by the suspects and the result of a release that kept none, or None for another table.

    Its suspects do not say what was expected of the checked rows, so those can be no ground for a change.
    """
    suspects = pd.read_csv(run.folder / SUSPECTS, usecols=["row", "suspicion"], index_col="row")["suspicion"]
    if not prepared.identity.is_named(fingerprint) or not suspects.index.isin(prepared.identity.rows).all():
        return None
    suspicion = np.where(prepared.train.checked, np.nan, suspects.reindex(prepared.identity.rows))
    is_turned = labels_with_copies(prepared.train) != prepared.train.soft  # That release counted copies.
    suspicion = np.where(is_turned, 1 - suspicion, suspicion)
    is_contradicted = result.get("checked", {}).get("contradicts_noise_model", False)
    is_sound = result["verdict"] in ("estimated", "given") and not is_contradicted
    negatives, positives = (is_sound and result["noise"][rate]["low"] > 0 for rate in ("beta", "alpha"))
    best = relabelled(prepared.train, suspicion, np.zeros(len(suspicion)), (negatives, positives))
    return gathered(prepared, {LABELLED: best})
