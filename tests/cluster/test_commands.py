"""run, predict and review on a partitioned table, as a user calls them."""

import json
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import yaml

import corrpipe
from corrpipe.cli import main
from corrpipe.commands.clean import write_clean
from corrpipe.commands.predict import Request, predict_table
from corrpipe.commands.review import write_review
from corrpipe.errors import InputError
from corrpipe.spec.settings import current_store
from corrpipe.tables.formats.parquet import Parquet


def command(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(list(arguments))
    assert stop.value.code == 0


@pytest.fixture(scope="module")
def address(workers):
    return workers.client.scheduler.address


@pytest.fixture(scope="module", autouse=True)
def finished(shared_project, address):
    """One tracked run. In this module the driver cannot read a row of Parquet; the workers can."""

    def refuse(*_):
        raise AssertionError("the driver read the table")

    values = shared_project.values(compute={"dask": address})
    (shared_project.folder / "pipeline.yaml").write_text(yaml.safe_dump(values))
    with chdir(shared_project.folder), pytest.MonkeyPatch.context() as patch:
        for reader in ("read", "batches", "read_groups"):
            patch.setattr(Parquet, reader, refuse)
        command("run", "--out", "out")
        yield shared_project.folder / "out"


def answered(sheet, table):
    frame = pd.read_csv(sheet, dtype=str)
    frame["verified"] = table["y_true"].to_numpy()[frame["row"].astype(int)]
    frame.to_csv(sheet, index=False)
    return frame


def test_a_run_leaves_the_usual_files_and_an_ordinary_model(finished, table):
    result = json.loads((finished / "result.json").read_text())
    assert (result["rows"], result["verdict"]) == (len(table), "estimated")
    assert result["run_id"]
    assert result["curves"]["learning"]["step"] == [5, 10, 15, 20]
    assert "<svg" in (finished / "report.html").read_text()
    predicted = corrpipe.load(finished / "model").predict(table)
    assert (predicted["prediction"] == table["y_true"]).mean() > 0.97
    assert "127.0.0.1" not in next((finished / "model").rglob("trees.txt")).read_text()


def test_clean_says_that_a_cluster_keeps_too_little(shared_project):
    with pytest.raises(InputError, match="was on a cluster"):
        write_clean("latest", shared_project.folder / "clean.csv", current_store())


def test_predict_over_partitions_gives_the_rows_in_order(finished, shared_project, table, address):
    changed = table.assign(plan=table["plan"].mask(table.index % 1000 == 0, "gold"), visits=np.nan)
    shared_project.write(changed, "new", parts=11)
    out = shared_project.folder / "scores.parquet"
    scored = predict_table(
        "latest", str(out.with_name("new")), out, Request(["split"]), (), {"compute.dask": address}
    )
    expected, notices = corrpipe.load(finished / "model").predict_noting(changed)
    written = pd.read_parquet(out)
    assert list(written) == ["row", "customer_id", "score", "probability", "prediction", "split"]
    assert list(written["row"]) == list(range(len(table)))
    pd.testing.assert_frame_equal(written[list(expected)], expected)
    pd.testing.assert_frame_equal(written[["customer_id", "split"]], table[["customer_id", "split"]])
    assert (scored.rows, scored.predicted["positive"]) == (len(table), expected["prediction"].sum())
    assert scored.notices == notices
    assert [notice.code for notice in notices] == ["unseen_categories", "blank_columns"]


def test_monitor_over_partitions_gives_the_librarys_figures(finished, shared_project, table, address):
    label = yaml.safe_load((shared_project.folder / "pipeline.yaml").read_text())["data"]["label"]
    shared_project.write(table, "batch", parts=3)
    command(
        "monitor", "latest", "batch", "--label", label, "--set", f"compute.dask={address}", "--out", "seen"
    )
    found = json.loads((shared_project.folder / "seen" / "result.json").read_text())
    expected = corrpipe.monitor(corrpipe.load(finished / "model"), table, table[label]).to_dict()
    assert found["batch"]["labelled"] == len(table)
    assert found["noise"]["prior"] == pytest.approx(expected["noise"]["prior"], abs=0.003)


def test_a_cluster_explores_the_same_rows_however_they_are_split(finished, shared_project, table, address):
    out, request, written = shared_project.folder / "alerts.parquet", Request(["split"], 20, 1, 50), []
    for parts in (2, 7):
        shared_project.write(table, name := f"month{parts}", parts=parts)
        predict_table("latest", str(out.with_name(name)), out, request, (), {"compute.dask": address})
        written.append(pd.read_parquet(out))
    pd.testing.assert_frame_equal(*written)
    assert written[1]["chance"].iloc[-1] == 50 / (len(table) - 20)


def test_predict_names_an_absent_column_and_says_when_dask_is_unused(shared_project, table, address):
    folder, dask = shared_project.folder, {"compute.dask": address}
    shared_project.write(table.drop(columns="spend"), "narrow", parts=2)
    with pytest.raises(InputError, match=r"lacks 1 column.*spend"):
        predict_table("out/model", "narrow", folder / "no.csv", Request(), (), dask)
    table.head().to_csv(folder / "few.csv", index=False)
    scored = predict_table("out/model", "few.csv", folder / "few_scores.csv", Request(), (), dask)
    assert (scored.rows, [notice.code for notice in scored.notices]) == (5, ["dask_unused"])


def test_a_review_verifies_the_figures_and_corrects_chosen_labels(shared_project, table, learn):
    command("review", "latest", "--rows", "300", "--out", "review.csv")
    sheet = answered("review.csv", table)
    assert list(sheet) == ["row", "customer_id", "spend", "visits", "plan", "verified", "ticket"]
    assert list(sheet["customer_id"]) == list(table["customer_id"].iloc[sheet["row"].astype(int)])
    command("review", "latest", "--rows", "40", "--out", "worst.csv", "--pick", "likeliest")
    worst = answered("worst.csv", table)
    worst[["customer_id", "verified"]].to_csv("worst.csv", index=False)

    outcome = learn(shared_project.plan({"verified": ["review.csv", "worst.csv"]}))
    result, known = outcome.result, sorted(set(map(int, [*sheet["row"], *worst["row"]])))
    assert (result.verdict, result.checked.sampled, result.checked.rows) == ("verified", 300, len(known))
    for name in ("rho_pos", "rho_neg", "prior"):
        assert result.noise[name].value == pytest.approx(result.noise[name].true, abs=0.03)
    wrong = ((table["churned"] == "yes") != table["y_true"]).iloc[known]
    assert wrong[worst["row"].astype(int)].mean() > 0.9
    assert list(outcome.suspects.set_index("row")["suspicion"][known]) == list(wrong)
    assert not np.isin(
        [*outcome.pools["labelled"].positions, *outcome.pools["labelled"].likeliest], known
    ).any()
    assert len(outcome.pools["labelled"].positions) == len(table) - len(known)


def test_a_column_of_checks_counts_and_a_sheet_gets_a_second_look(shared_project, table, learn):
    command("review", "latest", "--rows", "100", "--out", "once.csv")
    once = answered("once.csv", table)
    command("review", "latest", "--again", "once.csv", "--out", "twice.csv")
    overturned = ((table["churned"] == "yes") != table["y_true"]).iloc[once["row"].astype(int)]
    assert set(overturned.index[overturned]) < set(answered("twice.csv", table)["row"].astype(int))

    human = table["y_true"].groupby(table["churned"]).head(150)
    shared_project.write(table.assign(human=human), "checked")
    checks = {"column": "human", "random": "within_label"}
    result = learn(shared_project.plan({"path": "checked", "verified": checks})).result
    assert (result.verdict, result.checked.sampled) == ("verified", 300)
    assert result.noise["prior"].low < table["y_true"].mean() < result.noise["prior"].high
    assert "human" not in result.importance


def test_a_review_refuses_a_table_that_changed(shared_project, table):
    shared_project.write(table.assign(visits=table["visits"] + (table.index == 5000)))
    try:
        with pytest.raises(InputError, match="has changed since"):
            write_review("latest", 50, shared_project.folder / "late.csv", "informative", current_store())
    finally:
        shared_project.write(table)


def test_checked_test_rows_verify_their_figures_on_a_cluster(project, table, learn, address, monkeypatch):
    monkeypatch.chdir(project.folder)
    project.write(table)
    test = {"test": {"where": {"split": "test"}}}
    corrpipe.run(project.values({**test, "show": "plan"}, compute={"dask": address}))
    command("review", "latest", "--test", "--rows", "100", "--out", "test.csv")
    sheet = answered("test.csv", table)
    drawn = table.iloc[sheet["row"].astype(int)]
    assert set(drawn["split"]) == {"test"}
    assert list(sheet["plan"]) == list(drawn["plan"])
    command("review", "latest", "--again", "test.csv", "--out", "again.csv")
    assert list(pd.read_csv("again.csv")) == list(sheet)
    result = learn(project.plan({**test, "verified": "test.csv"})).result
    assert (result.verdict, result.test.verdict, result.test.checked) == ("estimated", "verified", 100)
    error = result.test.metrics["err"]
    assert error.low <= error.true <= error.high
