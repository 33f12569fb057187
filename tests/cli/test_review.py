import shlex
from pathlib import Path

import pandas as pd
import pytest


def answered(path, table):
    sheet = pd.read_csv(path, dtype={"customer_id": str})
    truth = table["y_true"][sheet["row"]].map({1: "yes", 0: "no"})
    sheet.assign(verified=truth.to_numpy()).to_csv(path, sep=";", index=False)
    return sheet


def advised(done):
    return shlex.split(done.out.rpartition("run again with: ")[2])


def test_rounds_of_review_add_up_by_following_the_advice(cli, project, customers):
    table = customers()
    done = cli("review", "latest", "--rows", 120, "--out", "first.csv")
    assert "yes for a positive and no for a negative" in done.out
    sheet = answered("first.csv", table)
    assert list(sheet) == ["row", "customer_id", "spend", "visits", "plan", "verified", "ticket"]
    assert sheet["verified"].isna().all()
    shown = ["customer_id", "spend", "visits", "plan"]
    pd.testing.assert_frame_equal(sheet[shown], table.loc[sheet["row"], shown].reset_index(drop=True))

    first = cli("run", "--json", *advised(done)).json
    assert (first["verdict"], first["checked"]["sampled"]) == ("verified", 120)

    done = cli("review", first["run_id"][:8], "--rows", 80, "--out", "second.csv")
    assert not set(answered("second.csv", table)["row"]) & set(sheet["row"])
    assert cli("run", "--json", *advised(done)).json["checked"]["rows"] == 200


def test_likeliest_finds_wrong_labels_but_is_no_sample(cli, project, customers):
    table = customers()
    cli("review", "latest", "--rows", 40, "--out", "next.csv", "--pick", "likeliest")
    answered("next.csv", table)
    result = cli("run", "--json", "--set", "data.verified=next.csv").json
    assert (result["verdict"], result["checked"]["sampled"]) == ("estimated", 0)
    assert result["checked"]["wrong"] >= 38


def test_rows_of_your_own_are_a_sample_only_if_declared(cli, project, customers):
    own = customers().sample(150, random_state=0).rename(columns={"y_true": "Verified"})
    own[["customer_id", "Verified"]].to_csv("own.csv", index=False)
    chosen = cli("run", "--json", "--set", "data.verified=own.csv").json
    assert (chosen["checked"]["rows"], chosen["checked"]["sampled"]) == (150, 0)
    declared = cli(
        "run", "--json", "--set", "data.verified=own.csv", "--set", "data.verified.random=yes"
    ).json
    assert (declared["verdict"], declared["checked"]["sampled"]) == ("verified", 150)


def test_features_named_like_the_sheets_own_columns_do_no_harm(cli, project, customers):
    table = customers().rename(columns={"spend": "Ticket", "visits": "row", "plan": "verified"})
    table.to_csv("customers.csv", index=False)
    cli("run")
    cli("review", "latest", "--rows", 100, "--out", "review.csv")
    assert {"Ticket_input", "row_input", "verified_input"} < set(answered("review.csv", table))
    assert cli("run", "--json", "--set", "data.verified=review.csv").json["verdict"] == "verified"


@pytest.mark.parametrize("name", ["review.csv", "review.xlsx"])
def test_only_an_unanswered_sheet_is_replaced(cli, project, name):
    read, write = (pd.read_csv, "to_csv") if name.endswith("csv") else (pd.read_excel, "to_excel")
    for rows in (50, 60):
        cli("review", "latest", "--rows", rows, "--out", name)
    sheet = read(name).astype({"verified": object})
    assert len(sheet) == 60
    sheet.loc[59, "verified"] = "not sure"
    getattr(sheet, write)(name, index=False)
    for kept, says in ((name, "holds answers"), ("customers.csv", "not a review sheet")):
        before = Path(kept).read_bytes()
        assert says in cli("review", "latest", "--rows", 50, "--out", kept, status=2).err
        assert Path(kept).read_bytes() == before


def test_a_changed_table_is_refused(cli, project, customers):
    cli("review", "latest", "--rows", 50, "--out", "review.csv")
    answered("review.csv", customers())
    customers(seed=1).to_csv("customers.csv", index=False)
    assert "has changed" in cli("review", "latest", "--rows", 50, "--out", "other.csv", status=2).err
    assert "review.csv" in cli("run", "--set", "data.verified=review.csv", status=2).err


def test_a_sample_outlives_new_rows_and_the_next_sheet_draws_them(cli, project, customers):
    def width(result):
        return result["noise"]["prior"]["high"] - result["noise"]["prior"]["low"]

    cli("review", "latest", "--rows", 120, "--out", "first.csv")
    answered("first.csv", customers())
    before = cli("run", "--json", "--set", "data.verified=first.csv").json
    grown = pd.concat([customers(100, seed=1), customers()], ignore_index=True)
    grown.to_csv("customers.csv", index=False)
    after = cli("run", "--json", "--set", "data.verified=first.csv").json
    assert (after["verdict"], after["checked"]["sampled"]) == ("verified", 120)
    assert width(after) > width(before) + 0.08

    done = cli("review", "latest", "--rows", 60, "--out", "second.csv")
    assert (answered("second.csv", grown)["row"] < 100).sum() > 20
    assert width(cli("run", "--json", *advised(done)).json) < width(before) + 0.02

    pd.read_csv("second.csv", sep=";", dtype=str)[:1].to_csv("second.csv", index=False)
    assert width(cli("run", "--json", *advised(done)).json) > width(before) + 0.08

    gone = pd.read_csv("first.csv", sep=";", dtype=str).customer_id[:7]
    grown[~grown.customer_id.isin(gone)].to_csv("customers.csv", index=False)
    assert "7 of its 120 answers are not used" in cli("run", "--set", "data.verified=first.csv").err


def test_ids_that_were_dealt_anew_verify_nothing(cli, project, customers):
    cli("review", "latest", "--rows", 120, "--out", "first.csv")
    answered("first.csv", customers())
    customers(seed=1).assign(customer_id=customers()["customer_id"]).to_csv("customers.csv", index=False)
    assert cli("run", "--json", "--set", "data.verified=first.csv").json["checked"]["sampled"] == 0


def test_subgroups_and_weights_reach_the_result_and_the_report(cli, project, customers):
    customers().assign(w=[1, 3] * 300).to_csv("customers.csv", index=False)
    settings = ["data.weight=w", "data.subgroups=[plan, {column: visits, edges: [5]}]"]
    result = cli("run", "--json", "--out", "again", *(f"--set={each}" for each in settings)).json
    assert [each["value"] for each in result["subgroups"]] == [
        "basic",
        "plus",
        "pro",
        "under 5",
        "5 and over",
    ]
    assert "5 and over" in Path("again/report.html").read_text()


def with_checks(table, every=4):
    """The table with a column `human`, which has the true label of every fourth row."""
    return table.assign(human=table["y_true"].map({1: "yes", 0: "no"})[::every])


def codes(result):
    return [each["code"] for each in result["warnings"]]


def test_a_column_of_checks_is_offered_and_is_never_a_silent_feature(cli, project, customers):
    with_checks(customers()).to_csv("customers.csv", index=False)
    assert "checks_as_feature" in codes(cli("run", "--json").json)

    how = ["--set=data.truth=y_true", "--set=backend=logistic", "--out=new.yaml"]
    assert "'human'" in cli("init", "customers.csv", "--label", "churned", *how).err
    undeclared = cli("run", "new.yaml", "--json").json
    assert (undeclared["checked"]["rows"], undeclared["checked"]["sampled"]) == (150, 0)
    assert "random: true" in undeclared["next_step"] and "human" not in undeclared["importance"]

    declared = cli("run", "new.yaml", "--json", "--set", "data.verified.random=within_label").json
    assert (declared["verdict"], declared["checked"]["sampled"]) == ("verified", 150)
    done = cli("review", "latest", "--rows", 50, "--out", "more.csv")
    assert "human" not in answered("more.csv", customers())
    assert cli("run", "new.yaml", "--json", *advised(done)).json["checked"]["sampled"] == 200


def test_init_sets_aside_a_column_of_checks_that_it_cannot_read(cli, project, customers):
    table = with_checks(customers())
    table.loc[8, "human"] = "unsure"
    table.to_csv("customers.csv", index=False)
    assert "'unsure' in row 8" in cli("init", "customers.csv", "--label", "churned", "--out=new.yaml").err
    assert "ignore: [human]" in Path("new.yaml").read_text()


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("{column: humna}", "human"),
        ("{column: churned}", "one role"),
        ("{column: plan}", "not a true label"),
        ("{column: empty}", "blank in every row"),
        ("{column: human, path: a.csv}", "Give one"),
        ("{column: human, random: mostly}", "within_label"),
    ],
)
def test_a_column_that_holds_no_checks_is_refused(cli, project, customers, value, message):
    with_checks(customers()).assign(empty=None).to_csv("customers.csv", index=False)
    assert message in cli("run", "--set", f"data.verified={value}", status=2).err


@pytest.mark.parametrize("with_id", [True, False])
def test_answers_written_into_the_labels_change_no_figure(cli, project, customers, with_id):
    table = customers().assign(split=["train", "train", "test"] * 200)
    table.to_csv("customers.csv", index=False)
    how = ["--json", "--set=data.test={where: {split: test}}"]
    how += [] if with_id else ["--set=data.id=null", "--set=data.ignore=customer_id"]
    run = cli("run", *how).json["run_id"]
    cli("review", run, "--rows", 120, "--out", "train.csv")
    cli("review", run, "--rows", 80, "--out", "test.csv", "--test")
    rows = pd.concat(answered(name, table) for name in ("train.csv", "test.csv"))["row"]
    before = cli("run", *how, "--set=data.verified=[train.csv, test.csv]").json

    table.loc[rows, "churned"] = table["y_true"].map({1: "yes", 0: "no"})
    table.to_csv("customers.csv", index=False)
    after = cli("run", *how, "--set=data.verified=[train.csv, test.csv]").json
    assert (after["verdict"], after["test"]["verdict"]) == ("verified", "verified")
    assert (after["noise"], after["test"]) == (before["noise"], before["test"])
    assert codes(after).count("answers_written_back") == 2


@pytest.mark.parametrize(("path", "which"), [("customers.csv", ["--test"]), ("custom*.csv", [])])
def test_second_looks_settle_by_following_the_advice(cli, project, customers, path, which):
    table = customers().assign(split=["train", "test"] * 300)
    table.to_csv("customers.csv", index=False)
    how = ["--set=data.test={where: {split: test}}", f"--set=data.path={path}"]
    cli("run", *how)
    cli("review", "latest", "--rows", 100, "--out", "first.csv", *which)
    right = table.index[table["y_true"] == (table["churned"] == "yes")]
    slips = right.intersection(pd.read_csv("first.csv")["row"])[:4]
    first = answered("first.csv", table.assign(y_true=(table["y_true"] + table.index.isin(slips)) % 2))

    done = cli("review", "latest", "--again", "first.csv", "--out", "second.csv")
    second = answered("second.csv", table)
    assert list(second) == list(first) and second["verified"].isna().all()
    assert set(slips) < set(second["row"]) < set(first["row"])
    said = " ".join(cli("run", "--details", *how, *advised(done)).out.split())
    assert f"agreed on {len(second) - 4} of {len(second)} rows seen again, and left 4 unsettled" in said

    done = cli("review", "latest", "--again", "second.csv", "--out", "third.csv", "--rows", 4)
    assert set(answered("third.csv", table)["row"]) == set(slips)
    result = cli("run", "--json", *how, *advised(done)).json
    assert result["checked"]["unsettled"] == 0
    assert (result["test"] if which else result)["verdict"] == "verified"
