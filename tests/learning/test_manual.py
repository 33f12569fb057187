import doctest
import re

from corrpipe.learning import classifier, evaluation


def test_the_python_page_runs(repo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (repo / "docs/python.md").read_text(), re.DOTALL):
        exec(block, names)
    assert names["result"].comparison.better == "one pixel"


def test_the_docstrings_examples_run():
    outcomes = [doctest.testmod(module) for module in (classifier, evaluation)]
    assert all(outcome.attempted and not outcome.failed for outcome in outcomes)
