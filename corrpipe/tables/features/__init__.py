"""From columns to the matrix that a backend learns from."""
