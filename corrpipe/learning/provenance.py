"""What an auditor needs to repeat a result: the fingerprints of its rows, and the versions of its code."""

import platform
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import metadata
from typing import Any

from corrpipe import __version__
from corrpipe.learning.recipe import Recipe
from corrpipe.result import Result

#: The libraries that decide the numbers, and those that also do under a pretrained text encoder.
LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "lightgbm")
TEXT_LIBRARIES = ("onnxruntime", "tokenizers")


def stamped(result: Result, recipe: Recipe, fingerprint: str, test_fingerprint: str | None = None) -> Result:
    """The result with these fingerprints, and the versions of all that the recipe uses."""
    versions = versions_of(recipe.provenance, recipe.text.model is not None)
    return replace(result, fingerprint=fingerprint, test_fingerprint=test_fingerprint, versions=versions)


def versions_of(plugins: Iterable[Mapping[str, Any]], has_text: bool) -> dict[str, str]:
    """The versions of corrpipe, Python, the libraries, and these plugins. A local file's is a digest."""
    libraries = _installed(LIBRARIES + TEXT_LIBRARIES * has_text)
    versions = {"corrpipe": __version__, "python": platform.python_version(), **libraries}
    for each in plugins:
        provider = each.get("file") or each["provider"]
        versions[f"plugin.{each['kind']}.{each['name']}"] = f"{provider} {each['version']}".strip()
    return versions


@cache
def _installed(names: tuple[str, ...]) -> dict[str, str]:
    versions = {}
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
