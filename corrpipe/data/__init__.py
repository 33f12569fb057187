"""From the `data` block of a pipeline to rows: sources, roles, labels and test rows."""
