"""One module for each file format, and what they share. Each yields a `RawTable` of raw batches."""
