"""The blocks of docs/benchmarks.md that the benchmarks write, and the headline that is copied from them."""

import re
from pathlib import Path

REPO = Path(__file__).parents[1]
PAGE, README = REPO / "docs" / "benchmarks.md", REPO / "README.md"
BLOCK = re.compile(r"<!-- begin (\w+) -->\n(.*?)<!-- end \1 -->", re.DOTALL)
#: Each line of the headline: the benchmark, and the row of its tables that has the figures.
HEADLINE = {
    "Error of the estimated noise rates, in points": ("grid", "Error of ρ₊ and ρ₋"),
    "Test error under noise, in percent": ("grid", "Test error, noisy labels"),
    "Average precision at finding the wrong labels, in percent": ("grid", "Average precision of suspects"),
    "Seconds to fit such a table": ("grid_time", "Mean"),
    "Seconds to fit a generated 1M × 50": ("large", "Mean"),
}


def blocks(path: Path) -> dict[str, str]:
    return dict(BLOCK.findall(path.read_text("utf-8")))


def replace(path: Path, name: str, text: str) -> None:
    """Put the text between the two markers with this name."""
    if name not in blocks(path):
        raise SystemExit(f"{path} needs the lines <!-- begin {name} --> and <!-- end {name} -->.")
    new = f"<!-- begin {name} -->\n\n{text}\n\n<!-- end {name} -->"
    path.write_text(
        BLOCK.sub(lambda old: new if old[1] == name else old[0], path.read_text("utf-8")), "utf-8"
    )


def _row(block: str, name: str) -> dict[str, str]:
    """The cells of the block's first row with this name, by their headings."""
    for paragraph in block.split("\n\n"):
        lines = [[cell.strip() for cell in line.split("|")[1:-1]] for line in paragraph.splitlines()]
        for line in lines:
            if line[:1] == [name]:
                return dict(zip(lines[0], line, strict=True))
    raise SystemExit(f"The headline needs a row named {name!r}, which its benchmark no longer writes.")


def headline() -> str:
    """The README's table. It is read from the page, so it needs no benchmark's kept results."""
    written, lines = blocks(PAGE), ["| | corrpipe | cleanlab |", "| --- | --: | --: |"]
    for label, (benchmark, name) in HEADLINE.items():
        row = _row(written[benchmark], name)
        lines.append(f"| {label} | {row['corrpipe']} | {row['cleanlab']} |")
    return "\n".join(lines)


def write(name: str, text: str) -> None:
    """Replace a benchmark's block, and the headline on the page and in the README."""
    replace(PAGE, name, text)
    for path in (PAGE, README):
        replace(path, "headline", headline())
