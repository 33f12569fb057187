"""Going through many rows a few at a time, so that the steps between need little memory."""


def slices(rows: int, size: int) -> list[slice]:
    """The slices that cover this many rows in order, `size` at a time."""
    return [slice(start, start + size) for start in range(0, rows, size)]
