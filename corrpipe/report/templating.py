"""The Jinja settings that the reports and the review page share."""

from collections.abc import Callable
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined


def templates_of(package: str, **filters: Callable[..., Any]) -> Environment:
    """The templates in a package's `templates/` folder. They escape all text, and refuse an unknown name."""
    environment = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= filters
    return environment
