"""Runs that are declared in YAML: a thin layer over `corrpipe.learning`."""
