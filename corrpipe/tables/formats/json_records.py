"""JSON Lines, and a JSON list of objects."""

import json
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from corrpipe.errors import InputError, Notice
from corrpipe.tables.formats.raw_table import BATCH_CELLS, RawTable, check_width, text_table
from corrpipe.tables.formats.streams import find_encoding, open_text, read_line
from corrpipe.tables.names import tidy, unique_names
from corrpipe.tables.options import ReadOptions
from corrpipe.tables.values.cells import spell, trimmed


def open_json(path: Path, options: ReadOptions, usual: ReadOptions, verbatim: bool = False) -> RawTable:
    encoding, notices = find_encoding(path, options.encoding, usual.encoding)
    seen: dict[str, Any] = {}
    items = 0  # the most that one record has in its lists
    for record in _records(path, encoding):
        seen |= record
        items = max(items, sum(len(value) for value in record.values() if isinstance(value, list)))
        check_width(len(seen), path)
    # A null in place of a nested object is that object's fields left blank, not a column.
    parents = {key.rpartition(".")[0] for key in seen}
    keys = [key for key, last in seen.items() if key not in parents or last is not None]
    if not keys:
        raise InputError(f"{path} is empty. Give a table with one JSON object on each line.")
    names = unique_names(tidy(spell(key)) for key in keys)

    def batches(_: list[Notice]) -> Iterator[pa.Table]:
        records = _records(path, encoding)
        while part := list(islice(records, max(BATCH_CELLS // (len(keys) + items), 100))):
            batch = text_table([[_text(record.get(key)) for key in keys] for record in part], names)
            yield batch if verbatim else pa.table([trimmed(column) for column in batch.columns], names)

    return RawTable(names, batches, {"encoding": encoding}, notices)


def _records(path: Path, encoding: str) -> Iterator[dict[str, Any]]:
    with open_text(path, encoding) as text:
        is_list = text.read(4096).lstrip().startswith("[")
    with open_text(path, encoding) as text:
        documents = [text.read()] if is_list else iter(lambda: read_line(text, path), "")
        for line, document in enumerate(documents, 1):
            if document.strip():
                yield from _parse(document.rstrip(), is_list, line, path)


def _parse(document: str, is_list: bool, line: int, path: Path) -> list[dict[str, Any]]:
    try:
        value = json.loads(document, object_pairs_hook=_flattened)
        records = value if is_list else [value]
        if all(isinstance(record, dict) for record in records):
            return list(records)
        cause = "is not an object"
    except json.JSONDecodeError as error:
        line, cause = line + error.lineno - 1, f"is not valid JSON ({error.msg})"
    except RecursionError:
        cause = "is nested too deeply"
    except ValueError as error:
        cause = f"cannot be read ({error})"
    raise InputError(f'Line {line} of {path} {cause}. Write one row on each line, as in {{"age": 41}}.')


def _flattened(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """An object with the fields of its nested objects as `outer.inner`."""
    flat: dict[str, Any] = {}
    for key, value in pairs:
        if key in flat:
            raise ValueError(f"it has the key {key!r} twice")
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": item for inner, item in value.items()}
        else:
            flat[key] = value
    return flat


def _text(value: Any) -> str:
    if value is None or value != value:
        return ""
    return spell(json.dumps(value, ensure_ascii=False) if isinstance(value, list) else value)
