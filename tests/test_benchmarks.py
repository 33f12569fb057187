"""The benchmarks write their own tables into the page, and the README's headline is a copy of those."""

import shutil
import sys
from importlib import import_module

import numpy as np
import pandas as pd
import pytest

from benchmarks import calibration, harness, page
from benchmarks.__main__ import MODULES, run
from benchmarks.layout import table

ORIGINALS = page.PAGE, page.README


@pytest.fixture
def copies(tmp_path, monkeypatch):
    """The page, the README and the kept results, in a folder of the test's own."""
    monkeypatch.setattr(harness, "RESULTS", tmp_path / "results")
    for name, path in zip(("PAGE", "README"), ORIGINALS, strict=True):
        shutil.copy(path, tmp_path)
        monkeypatch.setattr(page, name, tmp_path / path.name)


def unchanged():
    return [path.read_bytes() for path in (page.PAGE, page.README)] == [
        each.read_bytes() for each in ORIGINALS
    ]


def test_every_benchmark_has_one_block_and_every_block_a_benchmark():
    found = page.BLOCK.findall(page.PAGE.read_text("utf-8"))
    assert sorted(name for name, _ in found) == sorted([*MODULES, "headline"])
    for name, module in MODULES.items():
        assert callable(getattr(import_module(f"benchmarks.{module}"), name))
        assert dict(found)[name].split("`")[1].split()[:4] == ["python", "-m", "benchmarks", name]


@pytest.mark.parametrize("path", ORIGINALS)
def test_the_headline_has_the_figures_of_the_page(path):
    assert page.blocks(path)["headline"].strip() == page.headline()


def test_a_run_replaces_its_own_block_and_a_quick_one_only_prints(copies, monkeypatch, capsys):
    monkeypatch.setattr(calibration, "SHIFTS", (1.0,))
    run("calibration", harness.Options(quick=True, trials=1))
    printed, before = capsys.readouterr().out, page.PAGE.read_text("utf-8")
    assert unchanged()

    old = page.blocks(page.PAGE)["calibration"]
    run("calibration", harness.Options(trials=1))
    assert "calibration --trials 1`" in printed and "over 1 seed:" in printed
    assert page.PAGE.read_text("utf-8") == before.replace(old, f"\n{printed}\n")


def test_a_new_figure_reaches_the_readme(copies):
    times = pd.DataFrame({"cleanlab": [2.0, 4.0], "corrpipe": [1.0, 1234.5]}, ["smooth", "Mean"])
    page.write("large", table("Seconds:", "Rule", times))
    assert "1M × 50 | 1,234.5 | 4.0 |" in page.blocks(page.README)["headline"]


def test_a_missing_peer_leaves_the_page_as_it_was(copies, monkeypatch):
    monkeypatch.setitem(sys.modules, "judgy", None)
    with pytest.raises(ModuleNotFoundError, match="judgy"):
        run("next_week", harness.Options())
    assert unchanged()


def test_each_kind_of_cell():
    columns = {
        "Rows": [12_000, 3],
        "Bias": [-0.004, -1.256],
        "Coverage, %": [97.6, np.nan],
        "Held": [True, False],
    }
    assert table("Caption:", "Table", pd.DataFrame(columns, ["a", "b"]), 2).splitlines() == [
        "Caption:",
        "",
        "| Table | Rows | Bias | Coverage, % | Held |",
        "| --- | --: | --: | --: | --: |",
        "| a | 12,000 | 0.00 | 98 | yes |",
        "| b | 3 | −1.26 |  | no |",
    ]
