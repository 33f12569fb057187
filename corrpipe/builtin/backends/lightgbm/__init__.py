"""The `lightgbm` backend."""
