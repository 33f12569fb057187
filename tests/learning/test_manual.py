import re


def test_the_python_page_runs(repo, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (repo / "docs/python.md").read_text(), re.DOTALL):
        exec(block, names)
    assert names["result"].comparison.better == "one pixel"


def test_the_page_on_classes_runs(repo):
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (repo / "docs/classes.md").read_text(), re.DOTALL):
        exec(block, names)
    assert (names["model"].predict(names["X"]) == names["truth"]).mean() > 0.85
    assert (names["worst"]["row"][:10] % 10 == 0).mean() >= 0.9
