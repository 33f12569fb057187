"""Runs on a Parquet table that no one machine holds. `running.py` reads from top to bottom."""
