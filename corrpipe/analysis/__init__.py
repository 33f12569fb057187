"""The one path from scored rows to a result, for `fit`, `evaluate` and the cluster."""
