"""Where a benchmark's picture goes."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.harness import RESULTS, Options

IMAGES = Path(__file__).parents[1] / "docs" / "images"


def save(figure: Figure, name: str, options: Options) -> None:
    """Only a full run replaces the picture in the docs."""
    path = (RESULTS if options.quick or options.trials else IMAGES) / f"{name}.png"
    path.parent.mkdir(exist_ok=True)
    figure.savefig(path, dpi=90)
    print(f"\nWrote {path}")
