"""Training, scoring and reviewing a table that is spread over a Dask cluster."""
