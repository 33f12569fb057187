import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corrpipe.errors import InputError
from corrpipe.spec.schema import json_schema
from corrpipe.spec.settings import Settings, load_settings, parse_overrides, project_values

MINIMAL = "data:\n  path: t.csv\n  label: y\nnoise: ccn\n"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(text, *assignments):
        (tmp_path / "pipeline.yaml").write_text(text)
        return load_settings("pipeline.yaml", parse_overrides(assignments))

    return load


@pytest.mark.parametrize(
    ("text", "says"),
    [
        ("", "is empty"),
        ("a,b\n1,2", "corrpipe init"),
        ("noise: ccn", "pipeline.yaml: data is missing"),
        ("data: {example: digits}", "noise is missing. Add noise: ccn"),
        (MINIMAL.replace("noise", "nosie"), "line 4: nosie is not a known key. Did you mean 'noise'"),
        (MINIMAL.replace("label", "lable"), "line 3: data.lable .* Did you mean 'label'"),
        (MINIMAL + "positive: yes", "line 5: .* belongs under data"),
        (MINIMAL + "data.positive: yes", "line 5: .* 'positive:' indented under 'data:'"),
        (MINIMAL + "seed: soon", "line 5: seed should be a whole number, not 'soon'"),
        (MINIMAL + "seed: true", "line 5: seed should be a number"),
        (MINIMAL + "seed: -1", "line 5: seed should be greater"),
        (MINIMAL + "inject: {rho_pos: 0.5, rho_neg: 0.5}", "line 5: inject has rates that sum to 1"),
        (MINIMAL + "inject:\n  rho_pos: 10%", "line 6: inject.rho_pos should be a number, such as 0.1"),
        (MINIMAL + "backend: {num_leaves: 3}", "line 5: backend has options but no name"),
        (MINIMAL + "backend: [a, b]", "line 5: backend should be a plugin's name"),
        (MINIMAL + "tracking: {alias: best}", "line 5: .*Add register"),
        (MINIMAL + "tracking: http://me:secret@host", r"tracking should be a block of keys \(uri, .*\)\.$"),
        (MINIMAL + "compute: {threads: 0}", "compute.threads should be greater"),
        (MINIMAL + "sweep: {grid: {seed: 1}}", "sweep.grid.seed should be a list"),
        (MINIMAL + "sweep: {grid: {seed: []}}", "sweep.grid.seed should not be empty"),
        (MINIMAL + "sweep: {grid: {tracking.uri: [a]}}", "cannot vary tracking.uri"),
        (MINIMAL + f"sweep: {{grid: {{a: {[0] * 40}, b: {[0] * 40}}}}}", "limit of 1,000"),
        ("data: t.csv\nnoise: ccn", r"line 1: data should be a block of keys \(path, "),
        ("data: {path: t.csv}\nnoise: ccn", "data has no label"),
        ("data: {path: t.csv, example: digits}\nnoise: ccn", "both path and example"),
        ("data: {example: digit}\nnoise: ccn", "'breast_cancer' or 'digits'"),
        ("data: {positives: p.csv}\nnoise: ccn", "both positives and unlabelled"),
        ("data: {positives: p, unlabelled: u, label: y}\nnoise: ccn", "Remove label"),
        ("data: {example: digits, test: {wher: 1}}\nnoise: ccn", "Did you mean 'where'"),
        ("data: {example: digits, read: {seperator: x}}\nnoise: ccn", "Did you mean 'separator'"),
        ("data: {example: digits, read: {separator: xx}}\nnoise: ccn", "separator: give one character"),
        (
            "noise: ccn\ndata:\n  example: digits\n  verified:\n  - a\n  - {path: b, randm: 1}",
            "line 6: .*'random'",
        ),
    ],
)
def test_a_fault_gets_its_line_and_its_fix(load, text, says):
    with pytest.raises(InputError, match=says):
        load(text)


def test_short_forms_equal_long_ones(load):
    short = "{path: t, label: 2024, ignore: a, test: u.csv, verified: v.csv, id: }"
    long = "{path: t, label: '2024', ignore: [a], test: {path: u.csv}, verified: [{path: v.csv, random: no}]}"
    assert load(f"noise: ccn\ndata: {short}").config == load(f"noise: ccn\ndata: {long}").config


def test_set_reaches_into_a_plugin_that_was_named_alone(load):
    config = load(MINIMAL, "noise.rho_pos.low=1e-1", "backend.num_leaves=15", "backend=lightgbm").config
    assert config.noise == {"name": "ccn", "rho_pos": {"low": 0.1}}
    assert config.backend == {"name": "lightgbm", "num_leaves": 15}


def test_set_removes_a_key_with_null(load):
    assert load(MINIMAL + "inject: {rho_pos: 0.1}", "inject=null").config.inject is None


def test_a_fault_in_set_is_not_blamed_on_the_file(load):
    with pytest.raises(InputError, match=r"^--set data\.lable: .*Did you mean 'label'"):
        load(MINIMAL, "data.lable=y")
    with pytest.raises(InputError, match=r"^--set trakcing\.uri: .*Did you mean 'tracking'"):
        load(MINIMAL, "trakcing.uri=x")
    with pytest.raises(InputError, match="KEY=VALUE"):
        load(MINIMAL, "seed")
    with pytest.raises(InputError, match="is a list"):
        load(MINIMAL + "plugins: [a.py]", "plugins.0=b.py")


def test_set_pins_a_swept_key(load):
    swept = MINIMAL + "sweep: {grid: {seed: [0, 1], measure: [err, f1]}}"
    assert load(swept, "seed=5").config.sweep.grid == {"measure": ["err", "f1"]}
    assert load(swept, "seed=5", "measure=ber").config.sweep is None
    assert load(swept, "sweep.grid.noise.rho_pos=[0.1]").config.sweep.grid["noise.rho_pos"] == [0.1]


def test_a_trial_leaves_its_sweep_as_it_was(load):
    sweep = load(MINIMAL + "sweep:\n  grid:\n    noise.rho_pos: [0.1]\n    seed: [x]")
    trial = pickle.loads(pickle.dumps(sweep.trial({"noise.rho_pos": 0.1})))
    assert (trial.config.noise, trial.config.sweep) == ({"name": "ccn", "rho_pos": 0.1}, None)
    assert sweep.values["noise"] == "ccn"
    with pytest.raises(InputError, match="line 8: seed should be a whole number"):
        sweep.trial({"seed": "x"})


def test_paths_start_from_the_folder_of_the_file(tmp_path, load):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "p.yaml").write_text(MINIMAL)
    assert load_settings("sub/p.yaml").path("t.csv") == tmp_path / "sub" / "t.csv"


def test_the_store_is_found_in_a_file_that_is_wrong_elsewhere(tmp_path):
    assert project_values(tmp_path) == {}
    (tmp_path / "pipeline.yaml").write_text("nosie: ccn\ntracking: {uri: 'sqlite:///x.db'}")
    assert project_values(tmp_path)["tracking"]["uri"] == "sqlite:///x.db"


KEYS = (
    "seed data data.label data.positive data.test data.test.where data.test.where.a data.verified data.read"
)
KEYS += " data.verified.random data.read.types data.read.missing noise noise.name inject.rho_pos require.auc"
KEYS += " tracking tracking.rows sweep sweep.grid sweep.grid.seed compute.threads plugins a..b"
anything = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 2) | st.floats() | st.sampled_from(["", "a", "yes"]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["a", "path", "name"]), inner)
    ),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(st.dictionaries(st.sampled_from(KEYS.split()), anything, max_size=3))
def test_any_override_is_accepted_or_refused_in_one_line(repo, overrides):
    values = {"data": {"path": "t", "label": "y"}, "noise": "ccn"}
    before = json.dumps(values)
    try:
        Settings(values, repo).overridden(overrides).checked()
    except InputError as error:
        assert "\n" not in str(error)
    assert json.dumps(values) == before


def test_the_published_schema_is_current(repo):
    published = json.loads((repo / "docs" / "pipeline.schema.json").read_text())
    assert published == json_schema(), "python -m corrpipe.spec.schema > docs/pipeline.schema.json"
