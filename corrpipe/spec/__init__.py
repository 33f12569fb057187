"""The pipeline file: its schema, its text, its overrides, and the plan that they make."""
