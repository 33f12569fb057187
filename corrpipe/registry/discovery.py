"""Finds the built-ins, installed plugins and local files, and asks each what it offers."""

import hashlib
import inspect
import os
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

import pluggy

import corrpipe
from corrpipe.contracts import hooks
from corrpipe.errors import InputError, did_you_mean
from corrpipe.registry.kinds import KINDS, Kind

GROUP = "corrpipe"
# Names become MLflow keys, so they keep to characters that are valid there.
_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_.-]*")


@dataclass(frozen=True)
class Provider:
    """Where plugins come from: a distribution, or a local file whose version is a digest of its text."""

    provider: str
    version: str
    file: str | None = None
    load: Callable[[], object] = field(default=object, compare=False, repr=False)

    def __str__(self) -> str:
        return self.file or f"{self.provider} {self.version}"


@dataclass(frozen=True)
class Offer:
    """One plugin that a provider offers: its kind, its name and the factory that builds it."""

    kind: Kind
    name: str
    factory: Callable[..., Any]
    source: Provider


class _HookError(Exception):
    """A hook is misspelt, or lacks its decorator."""


def discover(files: Sequence[str | Path]) -> tuple[list[Offer], list[str]]:
    """Return every plugin on offer, and a message for each provider that failed to load."""
    builtin = Provider("corrpipe", corrpipe.__version__)
    offers = _offers(import_module("corrpipe.builtin"), builtin)
    broken: list[tuple[Provider, str]] = []
    for source in [*_installed(), *_local(files)]:
        try:
            offers += _offers(source.load(), source)
        except _HookError as error:
            if source.file:
                raise InputError(f"In the plugin file {source}, {error}", key="plugins") from None
            broken.append((source, str(error)))
        except (Exception, SystemExit) as error:
            broken.append((source, f"{type(error).__name__}: {str(error).rstrip('.')}."))
    return offers, [f"The plugin {source} is broken: {reason}" for source, reason in broken]


def _installed() -> Iterator[Provider]:
    folders = filter(os.path.exists, sys.path)
    for point in _entry_points(tuple((folder, Path(folder).stat().st_mtime_ns) for folder in folders)):
        provider, version = (point.dist.name, point.dist.version) if point.dist else (point.name, "")
        yield Provider(provider, version, load=point.load)


@lru_cache(1)
def _entry_points(last_changes: tuple[tuple[str, int], ...]) -> list[EntryPoint]:
    """The installed plugins. Finding them is slow, so it is redone only when a folder on the path changes."""
    return sorted(entry_points(group=GROUP), key=lambda point: (point.name, point.value))


def _local(files: Sequence[str | Path]) -> Iterator[Provider]:
    for path in dict.fromkeys(Path(file).expanduser().resolve() for file in files):
        try:
            text = path.read_bytes()
        except OSError as error:
            raise InputError(
                f"Cannot read the plugin file {path}: {error.strerror}. Give the path of a Python file.",
                key="plugins",
            ) from None
        digest = hashlib.sha256(text).hexdigest()[:12]
        yield Provider(path.name, digest, str(path), partial(_execute, path, text, digest))


def _execute(path: Path, text: bytes, digest: str) -> ModuleType:
    """Run a plugin file as a module, named by its digest so that its classes have one name in every
    process.
    """
    name = f"_corrpipe_plugin_{digest}"
    if name not in sys.modules:
        module = ModuleType(name)
        module.__file__ = str(path)
        sys.modules[name] = module  # Dataclasses look their module up while it is still executing.
        try:
            exec(compile(text, str(path), "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _offers(plugin: object, source: Provider) -> list[Offer]:
    """Call a provider's hooks, and check the names and factories that they return."""
    manager = pluggy.PluginManager(GROUP)
    manager.add_hookspecs(hooks)
    _check_hooks(manager, plugin)
    manager.register(plugin)
    offers = []
    for kind in KINDS:
        for factories in getattr(manager.hook, kind.hook)():
            if not isinstance(factories, Mapping):
                raise TypeError(f"{kind.hook} must return a dict of names and classes, not {factories!r}")
            for name, factory in factories.items():
                if not (isinstance(name, str) and _NAME.fullmatch(name)):
                    raise ValueError(f"{kind.hook} offers {name!r}, but a name is letters, digits, _ . and -")
                if not callable(factory):
                    raise TypeError(f"{kind.hook} must offer a class or a function as {name!r}")
                offers.append(Offer(kind, name, factory, source))
    if not offers:
        raise ValueError("it offers nothing; give it a top-level hook that returns names and classes")
    return offers


def _check_hooks(manager: pluggy.PluginManager, plugin: object) -> None:
    """Refuse the misspelt and undecorated hooks that pluggy would pass over in silence."""
    known = [kind.hook for kind in KINDS]
    for name in dir(plugin):
        options = manager.parse_hookimpl_opts(plugin, name)
        if options is not None:
            hook = options.get("specname") or name
            if hook not in known:
                raise _HookError(f"{hook!r} is not a hook of corrpipe. {did_you_mean(hook, known)}")
        elif name in known and inspect.isroutine(getattr(plugin, name)):
            raise _HookError(f"the hook {name!r} needs the decorator @corrpipe.hookimpl.")
