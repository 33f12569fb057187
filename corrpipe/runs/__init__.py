"""The steps of one run, its files, and its record in the store."""
