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
