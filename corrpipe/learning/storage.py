"""The model folder: `corrpipe.json`, and a subfolder for each scorer. Loading it runs none of its content."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from corrpipe import __version__
from corrpipe.contracts import Backend
from corrpipe.errors import CannotSaveError, ForeignModelError, InputError, PluginError
from corrpipe.files import atomic_folder
from corrpipe.learning.layouts import READERS, write_parts
from corrpipe.learning.model import Predictor
from corrpipe.learning.text import WithText
from corrpipe.registry import Registry
from corrpipe.registry.host import INSTANCE
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.text.columns import TextColumns

FORMAT_VERSION = max(READERS)
MANIFEST, TEXT = "corrpipe.json", "text"
_OURS = re.compile(rb"loader_module: corrpipe\.")


def save(model: Predictor, folder: str | Path) -> None:
    """Write the model atomically. Only an empty folder or an earlier model is replaced."""
    folder = Path(folder)
    for plugin in model.plugins:
        if plugin["kind"] == "backend" and plugin["provider"] == INSTANCE:
            raise CannotSaveError(
                f"The backend {plugin['name']} was given as an object, so only pickle could save it. "
                "Name a built-in backend or a plugin instead."
            )
    if folder.exists() and not (folder / MANIFEST).exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} holds something other than a corrpipe model. Save to a new folder.")
    with atomic_folder(folder) as draft:
        own = write_parts(model, draft)
        if model.encoder.text is not None:
            model.encoder.text.save(draft / TEXT)
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        manifest = {
            **own,
            "corrpipe": __version__,
            "backend": model.backend,
            "plugins": model.plugins,
            "encoder": model.encoder.to_dict(),
            "extras": model.extras,
            "files": {path.relative_to(draft).as_posix(): _digest(path.read_bytes()) for path in files},
        }
        manifest = json.loads(json.dumps(manifest))
        (draft / MANIFEST).write_text(json.dumps({**manifest, "checksum": _checksum(manifest)}, indent=1))


def load(folder: str | Path, plugins: Sequence[str | Path] = ()) -> Predictor:
    """Open a model folder. `plugins` are the local plugin files that its backend needs, if any."""
    home = _find(Path(folder))
    try:
        manifest = _read_manifest(home)
        backend = _backend(manifest, home, plugins)
        encoder = Encoder.from_dict(manifest["encoder"])
        if encoder.text_names:
            encoder, backend = replace(encoder, text=TextColumns.load(home / TEXT)), WithText(backend)
        common = {name: manifest[name] for name in ("backend", "plugins", "extras")}
        return READERS[manifest["format_version"]](manifest, home, backend, encoder=encoder, **common)
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError, RecursionError, PluginError) as error:
        raise _damaged(home, f"{type(error).__name__}: {error}") from None


def fingerprint(folder: Path) -> str:
    """A digest of the model in this folder, which every copy of it shares."""
    return str(json.loads((_find(folder) / MANIFEST).read_bytes())["checksum"])[:32]


def _find(folder: Path) -> Path:
    """The folder that holds the manifest. An MLflow model keeps it further down."""
    if not folder.is_dir():
        raise InputError(f"There is no model folder at {folder}.")
    for pattern in (MANIFEST, f"*/{MANIFEST}", f"*/*/{MANIFEST}", f"model/*/*/{MANIFEST}"):
        if len(found := list(folder.glob(pattern))) == 1:
            return found[0].parent
        if found:
            raise InputError(f"{folder} holds {len(found)} models. Name the folder of one.")
    if (folder / "MLmodel").is_file() and not _OURS.search((folder / "MLmodel").read_bytes()):
        raise ForeignModelError(f"{folder} is an MLflow model that corrpipe did not train.")
    raise InputError(f"{folder} is not a corrpipe model folder, or is damaged: it has no {MANIFEST}.")


def _read_manifest(home: Path) -> dict[str, Any]:
    """Read `corrpipe.json`, and check its format version and the digest of every file."""
    manifest: dict[str, Any] = json.loads((home / MANIFEST).read_bytes())
    if manifest["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"The model in {home} has the newer format {manifest['format_version']}, and this corrpipe reads "
            f"up to {FORMAT_VERSION}. Upgrade corrpipe."
        )
    if manifest.pop("checksum") != _checksum(manifest):
        raise _damaged(home, f"{MANIFEST} has changed since it was saved")
    for name, digest in manifest["files"].items():
        if ".." in Path(name).parts or Path(name).is_absolute() or not (home / name).is_file():
            raise _damaged(home, f"{name} is missing")
        if _digest((home / name).read_bytes()) != digest:
            raise _damaged(home, f"{name} has changed since it was saved")
    return manifest


def _backend(manifest: Mapping[str, Any], home: Path, files: Sequence[str | Path]) -> Backend:
    """Build the backend that loads the scorers, or say which plugin is missing and how to supply it."""
    registry = Registry(files)
    offered = {offer["name"] for offer in registry.describe() if offer["kind"] == "backend"}
    for plugin in manifest["plugins"]:
        if plugin["kind"] == "backend" and plugin["name"] not in offered:
            fix = (
                "Supply that file with --plugin FILE (in Python, plugins=[FILE])."
                if plugin["file"]
                else f"Install {plugin['provider']} {plugin['version']}."
            )
            needs = f"The model in {home} needs the backend {plugin['name']!r}, from {plugin['provider']}."
            raise InputError(" ".join([needs, fix, *registry.broken]))
    return registry.backend(manifest["backend"]).instance


def _damaged(home: Path, how: str) -> InputError:
    return InputError(f"The model in {home} is damaged ({how}). Copy it again, or repeat its run.")


def _checksum(manifest: Mapping[str, Any]) -> str:
    return _digest(json.dumps(manifest, sort_keys=True).encode())


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
