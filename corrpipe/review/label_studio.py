"""Label Studio: a review sheet as its tasks and their labelling config, and its exports as a sheet."""

import json
import re
from collections.abc import Iterable, Mapping
from html import escape
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pandas as pd

from corrpipe.errors import InputError
from corrpipe.files import write_text
from corrpipe.review.pictures import LINK, SHORT, Pictures, placeholder
from corrpipe.review.sheets import ANSWERED_AT
from corrpipe.review.skips import SKIPPED
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.names import beside, match_columns
from corrpipe.tables.values.cells import exact_keys

CANNOT_TELL = "cannot tell (skip)"
#: The first line of a config. A file that starts otherwise is the user's own, and is not replaced.
MARK = "<!-- Written by corrpipe review. The Choices must keep their name and their values. -->"
#: A CSV or JSON-MIN export has these columns of its own, which would overwrite a task's of the same name.
EXPORTED = ("id", "annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement")
_IMAGE_URL = re.compile(
    r"(https?|s3|gs|azure-blob)://[^?#]+\.(png|jpe?g|gif|webp|bmp)([?#].*)?", re.IGNORECASE
)
_NOT_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


def is_for_tasks(out: Path) -> bool:
    """Whether a sheet of this name is written as Label Studio's tasks."""
    return out.suffix.lower() == ".json"


def config_beside(tasks: Path) -> Path:
    return tasks.with_suffix(".xml")


def export_beside(tasks: Path) -> Path:
    """The name that is suggested for the export of these tasks."""
    return tasks.with_stem(f"{tasks.stem}-export")


def write_tasks(
    sheet: pd.DataFrame, out: Path, label: str, vocabulary: Vocabulary, pictures: Pictures
) -> None:
    """Write a task for each of the sheet's rows, in its order, and beside them the config that shows them.

    The question names the `label`. Cells are text, but for images and links in the columns of `pictures`.
    """
    shown = {name: [text or "" for text in exact_keys(sheet[name])] for name in sheet.columns[1:]}
    tickets, _ = shown.pop("ticket"), shown.pop("verified")
    keys = task_keys(shown)
    data: dict[str, list[Any]] = {"row": sheet["row"].tolist(), **{keys[name]: shown[name] for name in shown}}
    config, facts = Element("View"), Element("View", style="display: flex; flex-wrap: wrap; column-gap: 2em")
    _add_object(facts, "Text", "row", "row")
    for name, cells in shown.items():
        tag, rendered = _rendered(name, cells, pictures)
        key = keys[name] if tag == "Text" else beside(f"{keys[name]}_shown", data)
        data[key] = rendered
        _add_object(facts if tag == "Text" and max(map(len, cells)) <= SHORT else config, tag, name, key)
    config.append(facts)
    _add_question(config, label, vocabulary)
    indent(config)
    tasks = [{"data": task} for task in pd.DataFrame({**data, "ticket": tickets}).to_dict("records")]
    write_text(f"{MARK}\n{tostring(config, encoding='unicode')}\n", config_beside(out))
    write_text(json.dumps(tasks, indent=1) + "\n", out)


def task_keys(columns: Iterable[str]) -> dict[str, str]:
    """Each column's name in a task. A config can refer only to names of ASCII letters, digits and `_`."""
    keys: dict[str, str] = {}
    for name in columns:
        plain = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
        plain = plain if plain[:1].isalpha() else f"column_{len(keys) + 1}"
        keys[name] = beside(plain, [*EXPORTED, "row", "verified", "ticket", SKIPPED, *keys.values()])
    return keys


def _rendered(name: str, cells: list[str], pictures: Pictures) -> tuple[str, list[str]]:
    """The tag that shows a column, and what it is given for each cell.

    A local image is embedded, since Label Studio often runs on another machine.
    """
    if name not in pictures.columns:
        return "Text", cells
    files = [pictures.find(name, text) for text in cells]
    urls = [text if _IMAGE_URL.fullmatch(text) else None for text in cells]
    images = [file.embedded() if file else url for file, url in zip(files, urls, strict=True)]
    if 2 * sum(map(bool, images)) > sum(map(bool, cells)):
        return "Image", [
            image or (text if LINK.fullmatch(text) else placeholder())
            for image, text in zip(images, cells, strict=True)
        ]
    if any(map(LINK.fullmatch, cells)):
        link = '<a href="{0}" target="_blank" rel="noreferrer">{0}</a>'
        return "HyperText", [(link if LINK.fullmatch(text) else "{0}").format(escape(text)) for text in cells]
    return "Text", cells


def _add_object(parent: Element, tag: str, title: str, key: str) -> None:
    options = {
        "Text": {"valueType": "text"},
        "HyperText": {"valueType": "text", "inline": "true", "clickableLinks": "true"},
        "Image": {"maxWidth": "640px", "zoomControl": "true"},
    }
    view = SubElement(parent, "View")
    SubElement(view, "Header", value=_literal(title), size="5")
    SubElement(view, tag, options[tag], name=key, value=f"${key}")


def _add_question(config: Element, label: str, vocabulary: Vocabulary) -> None:
    answers = {key: str(vocabulary.answers[code]) for key, code in vocabulary.shortcuts.items()}
    yes, words = str(vocabulary.answers[1]), vocabulary.words[1]
    meaning = "" if words.strip() == yes.strip() else f" Choose {yes} for {words}."
    SubElement(config, "Header", value=_literal(f"What is the right answer for “{label}”?{meaning}"))
    choices = SubElement(config, "Choices", name="verified", toName="row", required="true", showInline="true")
    for key, answer in {**answers, "s": CANNOT_TELL}.items():
        alias = {} if _literal(answer) == answer else {"alias": answer}  # An export has the alias.
        hotkey = {"hotkey": key} if len(key) == 1 else {}  # Label Studio gives the others keys of its own.
        SubElement(choices, "Choice", {**alias, "value": _literal(answer), **hotkey})


def _literal(text: str) -> str:
    """Text as a config can hold it. There, a `$` would start the name of a task's field."""
    return _NOT_XML.sub(" ", text).replace("$", "＄")


def refuse_to_lose_config(tasks: Path) -> None:
    """Raise if a file that corrpipe did not write stands where the config of these tasks would go."""
    if (path := config_beside(tasks)).is_file() and not path.read_bytes().startswith(MARK.encode()):
        raise InputError(f"{path} exists, and the labelling config would replace it. Choose another --out.")


def is_unanswered(table: pd.DataFrame) -> bool:
    """Whether a table is a file of tasks as `write_tasks` left it."""
    return "data.ticket" in table and all(name.startswith("data.") for name in table)


def as_sheet(table: pd.DataFrame, id_column: str | None = None) -> pd.DataFrame:
    """The sheet of a table that is a JSON, JSON-MIN or CSV export. Any other table is returned as it is.

    It has a line for each annotator's last answer to each task. A task that was skipped, or that the
    annotator could not tell, has a line with no answer and a mark in `skipped`. `ANSWERED_AT` has the time of
    each answer. An error's message is to follow the file's name.
    """
    if is_unanswered(table):
        raise InputError(
            "holds the tasks, not their answers. Import it into Label Studio, and name the export."
        )
    keys = {"row": "row", "ticket": "ticket"} | task_keys([id_column] if id_column else [])
    fields = {
        f"data.{field}": key
        for name, key in keys.items()
        for field in (name, key)
        if f"data.{field}" in table
    }
    if fields and "annotations" in table:
        tasks = pd.DataFrame({key: table[field] for field, key in fields.items()})
        lines = _annotations(table["annotations"]).join(tasks, on="id")
    elif _is_flat_export(found := match_columns([*EXPORTED, *keys.values(), "verified"], list(table)), table):
        lines = pd.DataFrame({key: table[name] for key, name in found.items()}).assign(cancelled=False)
    else:
        return table
    lines = _last_of_each(lines)
    answers = lines["verified"].mask(lines["verified"] == CANNOT_TELL)
    skipped = lines["cancelled"] | (lines["verified"] == CANNOT_TELL)
    own = {name: lines[key] for name, key in keys.items() if key in lines} | {
        ANSWERED_AT: lines["updated_at"]
    }
    return pd.DataFrame({**own, "verified": answers, SKIPPED: skipped.map({True: "yes", False: None})})


def _is_flat_export(found: Mapping[str, str], table: pd.DataFrame) -> bool:
    """Whether a table is a CSV or JSON-MIN export, given its own names for the columns that one has.

    A drawn sheet may show such columns too. It starts with `row`, and has `verified` before `ticket`.
    """
    if not {"ticket", "annotator", "annotation_id"} <= found.keys():
        return False
    before = list(table)[: list(table).index(found["ticket"])]
    return before[:1] != ["row"] or "verified" not in before


def _annotations(cells: pd.Series) -> pd.DataFrame:
    """A line for each annotation of a JSON export, and for each task with none. `id` is the task's place."""
    lines = []
    try:
        for task, cell in enumerate(exact_keys(cells)):
            for each in json.loads(cell or "[]") or [{}]:
                results = {result.get("from_name"): result for result in each.get("result") or ()}
                cancelled = bool(each.get("was_cancelled"))
                choices = results["verified"]["value.choices"] if results and not cancelled else []
                answer = ", ".join(map(str, choices)) or None
                annotator = each.get("completed_by", each.get("completed_by.id"))
                lines.append((task, answer, cancelled, annotator, each.get("updated_at")))
    except (ValueError, TypeError, AttributeError, KeyError):
        raise InputError(
            f"has an annotation that answers no Choices named 'verified', in task {task + 1} of the file. "
            "Use the labelling config that corrpipe wrote."
        ) from None
    return pd.DataFrame(lines, columns=["id", "verified", "cancelled", "annotator", "updated_at"])


def _last_of_each(lines: pd.DataFrame) -> pd.DataFrame:
    """Each annotator's last line for each task, since one person's two answers are not two looks.

    Skipping a task does not withdraw an answer. A task is known by its ticket, as it may be imported twice.
    """
    lines = lines.assign(**{name: None for name in ("id", "verified", "updated_at") if name not in lines})
    lines = lines.sort_values(["cancelled", "updated_at"], ascending=[False, True], na_position="first")
    task = lines["ticket"].astype(object).fillna(lines["id"]) if "ticket" in lines else lines["id"]
    earlier = lines.assign(id=task).duplicated(["id", "annotator"], keep="last") & lines["annotator"].notna()
    return lines[~earlier].sort_index()
