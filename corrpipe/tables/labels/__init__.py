"""From a column to labels."""
