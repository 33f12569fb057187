"""Where a benchmark's picture goes."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.harness import RESULTS, Options

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def save(figure: Figure, name: str, options: Options) -> None:
    """A quick run leaves the picture in the docs as it is."""
    figure.savefig((RESULTS if options.quick else IMAGES) / f"{name}.png", dpi=90)
