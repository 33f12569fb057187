"""The examples in docs/plugins.md run as they are written."""

import re
import runpy
from pathlib import Path

import pytest

import corrpipe


@pytest.fixture
def guide(repo, tmp_path, monkeypatch):
    """The guide's text, with each example saved under the file name that its first line gives."""
    text = (repo / "docs" / "plugins.md").read_text()
    monkeypatch.chdir(tmp_path)
    for code in re.findall(r"```(?:python|yaml)\n(.*?)```", text, re.DOTALL):
        Path(code.splitlines()[0].removeprefix("# ")).write_text(code)
    return text


def test_its_pipeline_reports_the_new_measure(guide):
    profit = corrpipe.run("pipeline.yaml").metrics["profit"]
    assert profit.low <= profit.value <= profit.high
    assert profit.value == pytest.approx(profit.true, rel=0.2)


def test_its_test_passes_and_catches_a_wrong_cutoff(guide):
    test = runpy.run_path("test_profit.py")["test_profit_conforms"]
    test()
    plugin = Path("profit.py")
    plugin.write_text(plugin.read_text().replace("self.price / self.reward", "0.5"))
    with pytest.raises(AssertionError, match="cutoff"):
        test()


def test_its_entry_point_is_real(guide, repo):
    (entry_point,) = re.findall(r"```toml\n(.*?)```", guide, re.DOTALL)
    assert entry_point in (repo / "plugins" / "corrpipe-xgboost" / "pyproject.toml").read_text()
