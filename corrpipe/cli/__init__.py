"""The `corrpipe` command. Modules here import the rest of the package only inside their commands."""

from corrpipe.cli.app import main

__all__ = ["main"]
