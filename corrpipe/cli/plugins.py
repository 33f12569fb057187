"""`corrpipe plugins`."""

import json
import textwrap
from itertools import groupby
from typing import Any

from corrpipe.cli import terminal
from corrpipe.cli.options import AsJson, Plugins


def plugins(files: Plugins = None, as_json: AsJson = False) -> None:
    """List the noise models, backends, estimators and measures."""
    with terminal.working():
        from corrpipe.registry import Registry

        registry = Registry(files or ())
        described = registry.describe()
    terminal.warn_of(registry.notices)
    if as_json:
        terminal.print_json(described)
        return
    for kind, group in groupby(described, key=lambda plugin: plugin["kind"]):
        print(f"{kind}:")
        for plugin in group:
            print(f"  {plugin['name']} ({plugin['provider']} {plugin['version']})")
            for line in (plugin["description"], _options(plugin)):
                if line:
                    print(textwrap.fill(line, 100, initial_indent=" " * 6, subsequent_indent=" " * 6))
        print()


def _options(plugin: dict[str, Any]) -> str:
    options = [_option(option) for option in plugin["options"]] + ["and others"] * plugin["other_options"]
    return f"Options: {', '.join(options)}" if options else ""


def _option(option: dict[str, Any]) -> str:
    if option["required"]:
        return f"{option['name']} (required)"
    default = option["default"]
    return str(option["name"]) if default is None else f"{option['name']}={json.dumps(default)}"
