"""From a pipeline with `data.classes` to rows, and the pipelines that `init` and `audit` write for one."""

import numpy as np
import pandas as pd
import pytest

from corrpipe import InputError
from corrpipe.commands.audit import audit_plan
from corrpipe.commands.init import write_first_pipeline
from corrpipe.commands.run import run_plan
from corrpipe.data.preparing import prepare
from corrpipe.errors import silent
from corrpipe.spec.plan import make_plan
from corrpipe.spec.settings import Settings, load_settings

BASE = {"data": {"path": "t.csv", "label": "dose", "classes": "all"}, "noise": "ccn", "backend": "logistic"}
DOSES = ["10mg", "20mg", "5mg"]
CODES = np.arange(300) % 3


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame({"x": np.random.default_rng(0).normal(CODES), "dose": np.take(DOSES, CODES)})
    table.to_csv("t.csv", index=False)
    return table


@pytest.fixture
def planned(tmp_path):
    def plan(overrides=None, **files):
        for name, frame in files.items():
            frame.to_csv(f"{name}.csv", index=False)
        return make_plan(Settings(BASE, tmp_path).overridden(overrides or {}))

    return plan


def test_labels_truth_test_rows_and_checks_share_their_codes(planned, table):
    table = table.assign(real=table.dose.str.upper(), human=table.dose.where(table.index < 3))
    settings = {"data.truth": "real", "data.test": "new.csv", "data.classes": DOSES[::-1]}
    settings["data.verified"] = [{"column": "human"}, "sheet.csv"]
    sheet = pd.DataFrame({"row": [7, 8], "verified": ["5MG ", "unsure"]})
    new = table[table.dose == "10mg"].assign(human=None)
    data = prepare(planned(settings | {"data.abstain": "unsure"}, t=table, new=new, sheet=sheet))
    assert data.train.labels.tolist() == data.train.truth.tolist() == (2 - CODES).tolist()
    assert set(data.test.labels) == set(data.test.truth) == {2}
    assert data.train.answers[data.train.checked].tolist() == [2, 1, 0, 0]


def test_a_class_that_only_the_test_rows_have_is_named(planned, table):
    plan = planned({"data.test": "new.csv"}, new=table.assign(dose="40mg"))
    with pytest.raises(InputError, match=r"data\.test.*'40mg' in row 0.*none of the classes"):
        prepare(plan)


def test_votes_keep_a_class_that_is_no_majority(planned, table):
    table = table.assign(a=CODES, b=np.append(CODES[:-1], np.nan), c=np.resize([3, -1], 300))
    settings = {"data.label": ["a", "b", "c"], "noise": "labellers", "data.abstain": -1}
    data = prepare(planned(settings, t=table))
    assert repr(data.vocabulary.names) == "(0, 1, 2, 3)"
    assert data.train.labels.tolist() == CODES.tolist()
    assert data.train.votes.matrix.nnz == 749


@pytest.mark.parametrize(
    ("inject", "first_rows"),
    [
        ({"rho_pos": 0.2}, [[80, 10, 10], [10, 80, 10]]),
        ({"rho_pos": 0.2, "rho_neg": 0.2}, [[80, 10, 10], [10, 80, 10]]),
        ({"rho_pos": 0.3, "to": "next"}, [[70, 30, 0], [0, 70, 30]]),
        ({"matrix": [[0.6, 0.1, 0.3], [0, 1, 0], [0, 0, 1]]}, [[60, 10, 30], [0, 100, 0]]),
    ],
)
def test_inject_hits_its_shares(planned, inject, first_rows):
    data = prepare(planned({"inject": inject}))
    assert data.train.truth.tolist() == CODES.tolist()
    assert pd.crosstab(CODES, data.given.to_numpy()).to_numpy()[:2].tolist() == first_rows


@pytest.mark.parametrize("inject", [{"rho_pos": 0.5, "to": "next"}, {"matrix": [[1, 0], [0, 1]]}])
def test_an_injection_that_does_not_suit_the_classes_is_refused(planned, inject):
    with pytest.raises(InputError, match="10mg"):
        prepare(planned({"inject": inject}))


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("noise", "mc"),
        ("noise.rho_pos", 0.1),
        ("noise.by", "x"),
        ("noise.rates_from", "latest"),
        ("estimator", "bbe"),
        ("measure", "auc"),
        ("data.positive", "5mg"),
        ("data.classes", ["a", "b"]),
        ("data.blank", "unlabelled"),
        ("inject.rho_neg", 0.1),
        ("require.beats", "models:/m@champion"),
        ("compute.dask", "local"),
    ],
)
def test_what_needs_two_classes_is_refused_before_anything_is_read(planned, key, value):
    with pytest.raises(InputError, match="classes") as refusal:
        run_plan(planned({"data.path": "absent.parquet", key: value}), None, silent)
    assert refusal.value.key == key


@pytest.mark.parametrize(
    ("values", "overrides", "classes", "question"),
    [
        (["no", "none", "007", "null x"], {}, ["007", "no", "none", "null x"], ""),
        ([10, 2, 1], {}, [1, 2, 10], ""),
        (["yes", "Yes", "no"], {}, None, ""),
        (DOSES, {"data.positive": ["5mg"], "data.read.types": {"dose": "category"}}, None, ""),
        ([-1, 0, 1], {}, None, "set data.classes"),
        ([-1, 0, 1], {"data.classes": "all"}, "all", ""),
        (["a", "b", "c"] * 99 + ["rare"], {}, "all", "'rare' (1 row)"),
        (range(60), {}, None, "60 classes"),
    ],
)
def test_init_writes_the_classes_in(tmp_path, table, values, overrides, classes, question):
    table.assign(dose=np.resize(values, 300)).to_csv("t.csv", index=False)
    first = write_first_pipeline("t.csv", "dose", None, tmp_path / "p.yaml", overrides)
    assert (first.noise, load_settings("p.yaml").config.data.classes) == ("ccn", classes)
    assert question in first.question if question else first.question is None


def test_init_writes_in_the_classes_of_an_export(tmp_path):
    lines = pd.DataFrame({"item_id": np.arange(300) // 3, "worker": CODES, "stars": np.arange(300) // 30 + 1})
    lines.to_csv("votes.csv", index=False)
    assert write_first_pipeline("votes.csv", "stars", None, tmp_path / "p.yaml", {}).noise == "labellers"
    assert load_settings("p.yaml").config.data.classes == list(range(1, 11))


@pytest.mark.parametrize(
    ("values", "overrides", "classes"),
    [
        (DOSES, {}, "all"),
        (DOSES, {"data.abstain": "5mg", "data.read.types": {"dose": "category"}}, None),
        (["pass", "fail", "partly"], {}, None),
        (["pass", "fail", "partly"], {"data.classes": "all"}, "all"),
    ],
)
def test_an_audit_finds_classes_unless_it_can_read_two(table, values, overrides, classes):
    table.assign(dose=np.resize(values, 300)).to_csv("t.csv", index=False)
    assert audit_plan("t.csv", "dose", {}, overrides).config.data.classes == classes
