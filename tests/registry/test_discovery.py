"""Plugins are found by entry point and by file, and one provider's fault stays its own."""

import pickle
import sys

import numpy as np
import pytest

from corrpipe.errors import InputError
from corrpipe.registry import Registry

MEASURE = '''
from __future__ import annotations
from dataclasses import dataclass
from corrpipe.contracts import Measure, hookimpl

@dataclass
class Misses(Measure):
    """Missed positives.

    Not part of the description.
    """
    weight: float = 1.0

    def value(self, fpr, fnr, prior):
        return self.weight * fnr

@hookimpl
def corrpipe_measures():
    return {"misses": Misses}
'''


@pytest.fixture
def write(tmp_path):
    def write(text, name="local.py"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return write


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Lay out a distribution as an installer would."""

    def install(name, text):
        module = f"{name}_{tmp_path.name}"
        info = tmp_path / "site" / f"{name}-1.2.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.2\n")
        (info / "entry_points.txt").write_text(f"[corrpipe]\n{name} = {module}\n")
        (info.parent / f"{module}.py").write_text(text)
        monkeypatch.syspath_prepend(info.parent)

    return install


def test_a_plugin_that_is_installed_while_python_runs_is_found(install, tmp_path, monkeypatch):
    (tmp_path / "site").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "site")
    path = sys.path.copy()
    assert "misses" not in [each["name"] for each in Registry().describe()]
    install("acme", MEASURE)
    sys.path[:] = path
    assert Registry().measure("misses").provider == "acme"


def test_an_installed_plugin_is_described(install):
    install("acme", MEASURE)
    assert [each for each in Registry().describe() if each["name"] == "misses"] == [
        {
            "kind": "measure",
            "name": "misses",
            "provider": "acme",
            "version": "1.2",
            "description": "Missed positives.",
            "options": [{"name": "weight", "type": "float", "default": 1.0, "required": False}],
            "other_options": False,
        }
    ]


def test_a_local_file_serves_only_the_registry_that_lists_it(write):
    file = write(MEASURE)
    plugin = Registry([file, file]).measure({"name": "misses", "weight": 2})
    assert (plugin.provider, plugin.file) == ("local.py", str(file))
    half = np.array([0.5])
    assert pickle.loads(pickle.dumps(plugin)).instance.value(half, half, half) == 1
    with pytest.raises(InputError, match="no measure named 'misses'"):
        Registry().measure("misses")


def test_an_edited_file_is_read_again_and_has_a_new_version(write):
    before = Registry([write(MEASURE)]).measure("misses")
    after = Registry([write(MEASURE.replace("1.0", "3.0"))]).measure("misses")
    assert before.version != after.version
    assert after.instance.value(*np.ones((3, 1))) == 3


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("import a_library_that_is_absent", "a_library_that_is_absent"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(4)", "SystemExit"),
        ("x = 1", "offers nothing"),
        (MEASURE.replace('{"misses": Misses}', "[Misses]"), "must return a dict"),
        (MEASURE.replace('"misses": Misses', '"misses": Misses()'), "a class or a function"),
        (MEASURE.replace('"misses"', '"miss%"'), "a name is letters"),
        (MEASURE.replace("corrpipe_measures()", "corrpipe_measures(config)"), "config"),
    ],
    ids=range(8),
)
@pytest.mark.parametrize("installed", [True, False])
def test_a_broken_plugin_is_named_and_stops_only_its_users(install, write, installed, text, reason):
    if installed:
        install("acme", text)
    registry = Registry([] if installed else [write(text, "acme.py")])
    assert registry.measure("f1").provider == "corrpipe"
    (notice,) = registry.notices
    assert "acme" in notice.message and reason in notice.message
    with pytest.raises(InputError, match=r"acme.* is broken"):
        registry.measure("misses")


@pytest.mark.parametrize(
    ("text", "fix"),
    [
        (MEASURE.replace("corrpipe_measures", "corrpipe_mesures"), "Did you mean 'corrpipe_measures'"),
        (MEASURE.replace("@hookimpl\n", ""), "needs the decorator"),
    ],
    ids=["misspelt", "undecorated"],
)
def test_a_hook_that_would_never_run_is_an_error(install, write, text, fix):
    with pytest.raises(InputError, match=f"local.py.*{fix}"):
        Registry([write(text)])
    install("acme", text)
    assert fix in Registry().broken[0]


def test_a_clash_names_both_providers_and_spares_other_names(install, write):
    install("acme", MEASURE.replace('"misses"', '"f1"'))
    registry = Registry([write(MEASURE)])
    with pytest.raises(InputError, match=r"offered by corrpipe .* and by acme 1\.2"):
        registry.measure("f1")
    assert registry.measure("misses").provider == "local.py"


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"absent\.py") as refusal:
        Registry([tmp_path / "absent.py"])
    assert refusal.value.key == "plugins"
