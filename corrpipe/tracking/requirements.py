"""What must be installed to serve a model. MLflow would take seconds to guess it."""

import ast
import io
import json
import sys
import zipfile
from collections.abc import Iterable, Mapping
from functools import cache
from importlib import metadata, resources
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit, urlunsplit

#: What corrpipe's own code needs to load a model and predict, and MLflow, which does the serving.
PINNED = (
    *("mlflow", "lightgbm", "numpy", "pandas", "scikit-learn", "scipy", "pyarrow"),
    *("filelock", "joblib", "pluggy", "pydantic", "threadpoolctl"),
)


def requirements(
    plugins: Iterable[Mapping[str, Any]], files: Iterable[Path], more: Iterable[str]
) -> list[str]:
    """Pins for corrpipe's needs, `more`, the installed plugins in use, and what plugin files import."""
    providers = [plugin["provider"] for plugin in plugins if not plugin.get("file")]
    pins = [_pin(name) for name in (*PINNED, *more, *providers, *_imported(files)) if name != "corrpipe"]
    return list(dict.fromkeys(pin for pin in pins if pin))


@cache
def own_code() -> bytes:
    """corrpipe as a zip file that Python can import. No index holds it, so a model brings it along."""
    home, packed = resources.files("corrpipe"), io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=3) as archive:
        waiting = [("corrpipe", home)]
        for name, entry in waiting:
            if entry.is_dir():
                archive.mkdir(name)
                waiting += sorted(
                    (f"{name}/{each.name}", each) for each in entry.iterdir() if each.name != "__pycache__"
                )
            else:
                archive.writestr(name, entry.read_bytes())
    return packed.getvalue()


def _pin(name: str) -> str | None:
    try:
        distribution = metadata.distribution(name)
    except metadata.PackageNotFoundError:
        return None
    origin = json.loads(distribution.read_text("direct_url.json") or "{}")
    if not (vcs := origin.get("vcs_info")):
        return f"{distribution.name}=={distribution.version}"
    url = urlsplit(origin["url"])
    if url.scheme.startswith("http"):
        origin["url"] = urlunsplit(url._replace(netloc=url.netloc.rpartition("@")[2]))
    inside = f"#subdirectory={origin['subdirectory']}" if "subdirectory" in origin else ""
    return f"{distribution.name} @ {vcs['vcs']}+{origin['url']}@{vcs['commit_id']}{inside}"


def _imported(files: Iterable[Path]) -> list[str]:
    modules = set()
    for file in files:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                modules.add(node.module.partition(".")[0])
    modules -= {*sys.stdlib_module_names, *PINNED, "sklearn"}
    owners = metadata.packages_distributions() if modules else {}
    return sorted(name for module in modules for name in owners.get(module, ()))
