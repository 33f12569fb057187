"""The plugin host: finds plugins, builds them from specs, and checks what they return."""

from corrpipe.registry.discovery import Broken
from corrpipe.registry.host import Plugin, Registry

__all__ = ["Broken", "Plugin", "Registry"]
