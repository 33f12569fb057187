"""A spec becomes a plugin, or a refusal that points at the key at fault."""

import json

import numpy as np
import pytest

from corrpipe.errors import InputError, PluginError
from corrpipe.registry import Registry

REGISTRY = Registry()


@pytest.mark.parametrize(
    ("kind", "spec", "key", "message"),
    [
        ("backend", "lightgmb", "backend", "Did you mean 'lightgbm'"),
        ("noise", {"rho_pos": 0.1}, "noise", "has no name"),
        ("noise", 3, "noise", "Give the noise model's name"),
        ("noise", {"name": "ccn", "rho_poss": 0.1}, "noise.rho_poss", "Did you mean 'rho_pos'"),
        ("noise", {"name": "ccn", "rho_pos": "some"}, "noise.rho_pos", "valid number"),
        ("noise", {"name": "ccn", "rho_pos": False}, "noise.rho_pos", "should be a number"),
        ("noise", {"name": "ccn", "rho_pos": float("nan")}, "noise.rho_pos", "finite"),
        ("noise", {"name": "ccn", "rho_pos": 1.5}, "noise.rho_pos", "1.5"),
        ("measure", {"name": "err", "beta": 2}, "measure.beta", "takes no options"),
        ("backend", {"name": "logistic", "features": "poly"}, "backend.features", "'plain' or 'rbf'"),
        ("backend", {"name": "lightgbm", "num_leafs": 3}, "backend.num_leafs", "Did you mean"),
        ("backend", {"name": "blend", "members": "logistic"}, "backend.members", "list of backends"),
        ("backend", {"name": "blend", "members": ["logistic", "x"]}, "backend.members.1", "no backend named"),
    ],
)
def test_a_wrong_spec_is_refused_at_its_key(kind, spec, key, message):
    with pytest.raises(InputError, match=message) as refusal:
        getattr(REGISTRY, kind)(spec)
    assert refusal.value.key == key


@pytest.mark.parametrize("value", ["1e-1", 0.1, np.float64(0.1)])
def test_an_option_takes_its_annotated_type(value):
    spec = REGISTRY.noise({"name": "ccn", "rho_pos": value}).spec
    assert json.dumps(spec) == '{"name": "ccn", "rho_pos": 0.1}'


def test_a_spec_builds_the_same_plugin_again():
    inner = {"name": "blend", "members": [{"name": "lightgbm", "num_leaves": np.int64(7)}]}
    plugin = REGISTRY.backend({"name": "blend", "members": ["logistic", inner]})
    assert [member.name for member in plugin.nested] == ["logistic", "blend", "lightgbm"]
    assert REGISTRY.backend(json.loads(json.dumps(plugin.spec))).spec == plugin.spec


def test_default_members_are_spelt_out():
    plugin = REGISTRY.backend("blend")
    assert plugin.spec["members"] == [member.spec for member in plugin.nested] != []


def test_an_instance_is_guarded_once_and_its_class_is_refused():
    guarded = REGISTRY.measure("err").instance
    assert REGISTRY.measure(guarded).instance.inner is guarded.inner
    with pytest.raises(InputError, match="an instance, not a class"):
        REGISTRY.measure(type(guarded.inner))


@pytest.mark.parametrize(
    ("factory", "options", "error", "message"),
    [
        ("lambda: 3", {}, PluginError, "'odd' .*odd.py.* must be a corrpipe.contracts.Measure"),
        ("lambda: 1 / 0", {}, PluginError, "'odd' .*odd.py.*ZeroDivisionError"),
        ("lambda size: 3", {}, InputError, "needs size"),
        ("lambda size: int(size)", {"size": "big"}, InputError, "refuses its options"),
    ],
)
def test_a_factory_that_fails_is_named(tmp_path, factory, options, error, message):
    file = tmp_path / "odd.py"
    file.write_text(
        f"import corrpipe\n@corrpipe.hookimpl\ndef corrpipe_measures(): return {{'odd': {factory}}}"
    )
    with pytest.raises(error, match=message):
        Registry([file]).measure({"name": "odd", **options})


def test_every_builtin_has_a_description():
    described = json.loads(json.dumps(REGISTRY.describe()))
    assert {each["kind"] for each in described} == {"noise", "backend", "estimator", "measure"}
    assert all(each["description"] for each in described)
