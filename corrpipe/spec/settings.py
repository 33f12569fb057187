"""A pipeline file with its overrides: validated, and able to say where each value came from."""

import copy
import datetime
import os
import shlex
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from corrpipe.errors import InputError
from corrpipe.redaction import redact, redact_values
from corrpipe.spec.document import MAX_DEPTH, parse_value, read_document
from corrpipe.spec.schema import PLUGIN_KEYS, Pipeline, Tracking
from corrpipe.spec.validation import validate
from corrpipe.tables.places import local_inputs, local_path
from corrpipe.tracking import Store

DEFAULT_FILE = "pipeline.yaml"
#: What `data.path` says of a table that came from Python.
FRAME = "(a DataFrame)"
#: Mappings whose own keys may hold dots.
_OPEN_MAPPINGS = (("sweep", "grid"), ("data", "test", "where"))
#: The key that a value stands for when it is written alone.
_SHORT_FORMS = {**dict.fromkeys(PLUGIN_KEYS, "name"), "data.verified": "path"}


@dataclass(frozen=True)
class Settings:
    """The values of one pipeline. `origins` says, for dotted keys, where each was set.

    `frame` is a table from Python, which takes the place of any that the values name. `replaces_files` says
    that they named files, for which the keys of `data.read` may be meant.
    """

    values: Mapping[str, Any]
    folder: Path
    file: Path | None = None
    origins: Mapping[str, str] = field(default_factory=dict)
    frame: object = field(default=None, repr=False, compare=False)
    replaces_files: bool = False

    @cached_property
    def config(self) -> Pipeline:
        with self.locating():
            return validate(Pipeline, self.values)

    def path(self, name: str) -> Path:
        """A path as the file means it: relative to the file's folder."""
        return local_path(name, self.folder)

    @property
    def inputs(self) -> list[Path]:
        """Every file or folder that a run reads."""
        data = self.config.data
        names = [*data.paths, data.positives, data.unlabelled, data.test.path if data.test else None]
        names += [data.votes.path] if data.votes else []
        names += [sheet.path for sheet in data.verified] + self.config.plugins
        return [*([self.file] if self.file else []), *local_inputs(filter(None, names), self.folder)]

    def store(self) -> Store:
        return Store(self.folder, self.config.tracking.uri)

    def overridden(self, overrides: Mapping[str, Any]) -> "Settings":
        """These settings after `--set`. A key that is set this way is no longer swept."""
        changed = self._changed(overrides, {key: f"--set {key}" for key in overrides})
        sweep = changed.values.get("sweep")
        grid = sweep.get("grid") if isinstance(sweep, dict) else None
        if not isinstance(grid, dict) or not grid.keys() & overrides.keys():
            return changed
        left = {key: values for key, values in grid.items() if key not in overrides}
        return changed._changed({"sweep.grid": left} if left else {"sweep": None}, {})

    def amended(self, values: Mapping[str, Any]) -> "Settings":
        """These settings with changes that corrpipe makes itself, which no message attributes to the user."""
        return self._changed(values, {})

    def trial(self, values: Mapping[str, Any]) -> "Settings":
        """The validated settings of the sweep's trial that has these values."""
        origins = {key: self._origin(f"sweep.grid.{key}") or "sweep.grid" for key in values}
        return self._changed({**values, "sweep": None}, origins).checked()

    def checked(self) -> "Settings":
        _ = self.config
        return self

    @contextmanager
    def locating(self) -> Iterator[None]:
        """Prefix an `InputError` with the place where its key was set."""
        try:
            yield
        except InputError as error:
            origin = None if error.key is None else self._origin(error.key)
            if origin is None or isinstance(error, _LocatedError):
                raise
            raise _LocatedError(f"{origin}: {error}", error.key) from None

    def _origin(self, key: str) -> str | None:
        """Where the key was set; failing that, a key within it, or the nearest block around it."""
        parts = key.split(".")
        within = [known for known in self.origins if known.startswith(f"{key}.")]
        around = [".".join(parts[:length]) for length in reversed(range(len(parts)))]
        return next((self.origins[known] for known in (key, *within, *around) if known in self.origins), None)

    def _changed(self, changes: Mapping[str, Any], origins: Mapping[str, str]) -> "Settings":
        values, known = copy.deepcopy(dict(self.values)), dict(self.origins)
        # A block is set before the keys within it, in whichever order the two were given.
        for key in sorted(changes, key=lambda key: key.count(".")):
            _assign(values, _split(key), _plain(changes[key]))
            if key in origins:
                known = {old: origin for old, origin in known.items() if not old.startswith(f"{key}.")}
                known[key] = origins[key]
        return replace(self, values=values, origins=known)


class _LocatedError(InputError):
    """An error whose message already says where."""


def load_settings(
    source: str | Path | Mapping[str, Any], overrides: Mapping[str, Any] | None = None, frame: object = None
) -> Settings:
    """Validate a pipeline file, or its values. `overrides` maps dotted keys to values."""
    settings = Settings(_plain(source), Path.cwd()) if isinstance(source, Mapping) else _read(Path(source))
    settings = settings.overridden(overrides or {})
    if frame is not None:
        unused = dict.fromkeys(f"data.{key}" for key in ("sql", "example", "positives", "unlabelled"))
        framed, data = settings.amended({**unused, "data.path": FRAME}), settings.values.get("data") or {}
        settings = replace(framed, frame=frame, replaces_files="path" in data or "positives" in data)
    return settings.checked()


def project_values(project: Path) -> dict[str, Any]:
    """The keys of a pipeline file, or of a folder's, that say where its runs go. The rest may be wrong."""
    if (settings := _of_project(project)) is None:
        return {}
    with settings.locating():
        tracking = validate(Tracking, settings.values.get("tracking") or {}, "tracking")
    return {
        "experiment": settings.values.get("experiment"),
        "tracking": {"uri": tracking.uri, "rows": tracking.rows},
    }


def project_requirements(project: Path) -> list[str]:
    """The names of the `require` conditions in a pipeline file, or in a folder's."""
    require = (settings := _of_project(project)) and settings.values.get("require")
    return list(require) if isinstance(require, dict) else []


def _of_project(project: Path) -> Settings | None:
    file = project / DEFAULT_FILE if project.is_dir() else project
    return _read(file) if file == project or file.is_file() else None


def current_store(project: Path | None = None, uri: str | None = None) -> Store:
    """The store of a pipeline file or a folder, by default the current one, unless `uri` names another."""
    project = project or Path.cwd()
    uri = uri or project_values(project).get("tracking", {}).get("uri")
    return Store(project if project.is_dir() else project.parent, uri)


def project_option(settings: Settings) -> str:
    """The options that a command needs, if run in the current folder, to find these settings' runs."""

    def finds(project: Path | None) -> bool:
        with suppress(InputError):
            found, own = current_store(project), settings.store()
            return (found.project, found.connection.name) == (own.project, own.connection.name)
        return False

    if finds(None):
        return ""
    # The folder is the shorter to type, but only the file has any password that the review page will need.
    is_enough = finds(settings.folder) and redact_values(settings.values) == settings.values
    place, uri = (
        settings.folder if is_enough else settings.file or settings.folder,
        settings.config.tracking.uri,
    )
    option = f" --project {shlex.quote(relative_path(place, Path.cwd()))}"
    is_in_file = uri == project_values(place).get("tracking", {}).get("uri")
    return option if is_in_file or uri is None else f"{option} --tracking-uri {shlex.quote(redact(uri))}"


def parse_overrides(assignments: Iterable[str]) -> dict[str, Any]:
    """The KEY=VALUE arguments of `--set`, as a mapping. The last value of a key wins."""
    overrides = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise InputError("--set takes KEY=VALUE, as in --set noise.rho_pos=0.1")
        overrides[key.strip()] = parse_value(value, f"--set {key}")
    return overrides


def relative_path(path: Path, folder: Path) -> str:
    """A path from the command line, as a pipeline file in `folder` would write it."""
    place = path.absolute().parent.resolve() / path.name
    if place.anchor != folder.anchor or (path.is_absolute() and not place.is_relative_to(folder)):
        return place.as_posix()
    return Path(os.path.relpath(place, folder)).as_posix()


def _read(path: Path) -> Settings:
    file = path.absolute()
    name = str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else path)
    document = read_document(file, name)
    if not isinstance(document.value, dict):
        found = "is empty" if document.value is None else "is not a set of 'key: value' lines"
        raise InputError(
            f"{name} {found}. A pipeline needs data and noise; "
            "write one with: corrpipe init TABLE --label COL"
        )
    origins = {key: f"{name}, line {line}" for key, line in document.lines.items()}
    return Settings(document.value, file.parent.resolve(), file, {"": name, **origins})


def _split(key: str) -> tuple[str, ...]:
    parts = tuple(key.split("."))
    for prefix in _OPEN_MAPPINGS:
        if parts[: len(prefix)] == prefix and len(parts) > len(prefix):
            return (*prefix, ".".join(parts[len(prefix) :]))
    if not all(parts) or len(parts) > MAX_DEPTH:
        raise InputError(f"{key[:80]!r} is not a dotted key. Write one such as noise.rho_pos.")
    return parts


def _assign(values: dict[str, Any], path: tuple[str, ...], value: Any) -> None:
    """Set one key, or remove it when `value` is None."""
    for depth, part in enumerate(path[:-1], 1):
        held = values.get(part)
        if isinstance(held, list):
            raise InputError(f"{'.'.join(path[:depth])} is a list. Set it whole, as in KEY=[a, b].")
        if not isinstance(held, dict):
            if value is None:
                return
            short = _SHORT_FORMS.get(".".join(path[:depth]))
            held = {short: held} if short and held is not None else {}
        values[part] = dict(held)  # a copy, in case another key shares this mapping
        values = values[part]
    if value is None:
        values.pop(path[-1], None)
    else:
        values[path[-1]] = value


def _plain(value: Any) -> Any:
    """A value from Python, as YAML would have given it."""
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    if isinstance(value, datetime.date):
        return value.isoformat()
    if hasattr(value, "tolist"):
        return _plain(value.tolist())
    if isinstance(value, Path):
        return str(value)
    if value is None or isinstance(value, str | int | float):
        return value
    raise InputError(
        f"A pipeline holds what YAML can, and not a {type(value).__name__}. Name a plugin instead."
    )
