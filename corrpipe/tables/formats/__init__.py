"""One module for each file format, and what they share. Each yields a `Source` of raw batches."""
