"""What an auditor needs to repeat a result: the fingerprints of its rows, and the versions of its code."""

import platform
from contextlib import suppress
from dataclasses import replace
from functools import cache
from importlib import metadata

from corrpipe import __version__
from corrpipe.learning.recipe import Recipe
from corrpipe.result import Result

#: The libraries that decide the numbers, and those that also do under a pretrained text encoder.
LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow", "scikit-learn", "lightgbm")
TEXT_LIBRARIES = ("onnxruntime", "tokenizers")


def stamped(result: Result, recipe: Recipe, fingerprint: str, test_fingerprint: str | None = None) -> Result:
    """The result with these fingerprints, and the versions of corrpipe, Python, libraries and plugins."""
    libraries = _installed(LIBRARIES + TEXT_LIBRARIES * (recipe.text.model is not None))
    plugins = {
        f"plugin.{each['kind']}.{each['name']}": f"{each['file'] or each['provider']} {each['version']}"
        for each in recipe.provenance
    }
    versions = {"corrpipe": __version__, "python": platform.python_version(), **libraries, **plugins}
    return replace(result, fingerprint=fingerprint, test_fingerprint=test_fingerprint, versions=versions)


@cache
def _installed(names: tuple[str, ...]) -> dict[str, str]:
    versions = {}
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
