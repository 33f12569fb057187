"""The plugin host: finds plugins, builds them from specs, and checks what they return."""

from corrpipe.registry.host import Plugin, Registry

__all__ = ["Plugin", "Registry"]
