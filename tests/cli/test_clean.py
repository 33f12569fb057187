import csv
import datetime
import decimal
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import corrpipe
from corrpipe.tables.formats import delimited

ADDED = ["clean_label", "clean_source", "clean_probability"]
WORDS = {1: "yes", 0: "no"}

pytestmark = pytest.mark.filterwarnings("ignore::corrpipe.errors.CorrpipeWarning")


def as_text(path, **how):
    return pd.read_csv(path, dtype=str, keep_default_na=False, **how)


def wrong(frame, column="clean_label"):
    return int((frame[column] != frame["y_true"].astype(int).map(WORDS)).sum())


def sets(**values):
    return [part for key, value in values.items() for part in ("--set", f"{key.replace('__', '.')}={value}")]


def checked_sheet(cli, table, name="sheet.csv", rows=150):
    cli("review", "latest", "--rows", rows, "--out", name)
    sheet = as_text(name)
    truth = table["y_true"].astype(int).map(WORDS)
    sheet.assign(verified=truth[sheet["row"].astype(int)].to_numpy()).to_csv(name, index=False)
    return sheet["row"].astype(int)


def test_most_wrong_labels_are_corrected_and_counted(cli, project):
    done = cli("clean", "latest", "--out", "clean.csv")
    table, clean = as_text("customers.csv"), as_text("clean.csv")
    pd.testing.assert_frame_equal(clean.drop(columns=ADDED), table)
    changed = clean["clean_label"] != clean["churned"]
    assert wrong(clean) < wrong(clean, "churned") / 8
    assert (clean["clean_source"] == np.where(changed, "inferred", "given")).all()
    sure = clean["clean_probability"].astype(float)
    assert sure.min() >= 0.5
    expected = round((1 - sure[changed]).sum())
    assert f"Changed {changed.sum()} labels. Expect about {expected} of those to be wrong." in done.out


def test_the_summary_counts_the_labels_that_clean_changes(cli, project):
    count = re.search(r"The clean command would change (\d+) labels", cli("run").out)[1]
    assert f"Changed {count} labels" in cli("clean", "latest", "--out", "clean.csv").out


def test_every_row_and_cell_of_a_csv_file_stays_as_it_was(cli, project, customers, monkeypatch):
    table = customers().astype(str)
    odd = ["007", " padded ", "=1+1", "'=1", "@you", "NA", "", "1,50", 'a "b"; c', "two\nlines", "é", "-"]
    table["note"] = np.resize(odd, len(table))
    table["month"] = np.where(table.index < 500, "may", "june")
    table.loc[:19, "churned"], table.loc[20:24, "churned"] = "", "unsure"
    table.loc[25:60, "churned"] = table.loc[25:60, "churned"].str.upper()
    table.to_csv("customers.csv", index=False, sep=";", quoting=csv.QUOTE_ALL)
    with Path("customers.csv").open("a") as file:
        file.write(";;;;;;;\n")
    roles = sets(data__ignore="[note]", data__abstain="unsure", data__test="{where: {month: june}}")
    cli("run", *roles, *sets(noise__rho_pos=0.15, noise__rho_neg=0.15))
    monkeypatch.setattr(delimited, "_CHUNK", 4000)
    assert "Inferred 25 labels where there was none" in cli("clean", "latest", "--out", "clean.csv").out

    clean = as_text("clean.csv", sep=";", encoding="utf-8-sig")
    pd.testing.assert_frame_equal(clean.drop(columns=ADDED), table, check_dtype=False)
    assert set(clean["clean_source"][:25]) == {"inferred"}
    assert wrong(clean[:25]) <= 1
    assert wrong(clean[100:500]) < wrong(clean[100:500], "churned") / 5
    kept = clean[clean["clean_source"] == "given"]
    assert (kept["clean_label"] == kept["churned"]).all()
    assert set(clean["clean_source"][500:]) == {"given"}
    assert clean["clean_probability"][500:].astype(float).min() < 0.5


@pytest.mark.parametrize("name", ["notes.csv", "notes.xlsx", "notes.jsonl"])
def test_padding_stays_and_no_long_cell_is_cut(cli, project, customers, name):
    table = customers().assign(note=np.resize([" before", "after ", "two\nlines", ' a, "b"'], 600))
    table.loc[0, "note"] = "long " * (1 if name.endswith("xlsx") else 7000)
    if name.endswith("jsonl"):
        table.to_json(name, orient="records", lines=True)
    else:
        (table.to_excel if name.endswith("xlsx") else table.to_csv)(name, index=False)
    cli("run", *sets(data__path=name, data__ignore="[note]"))
    cli("clean", "latest", "--out", "clean.csv")
    assert as_text("clean.csv")["note"].tolist() == table["note"].tolist()
    if not name.endswith("xlsx"):
        assert "'note' has a longer" in cli("clean", "latest", "--out", "clean.xlsx", status=2).err


def test_parquet_parts_keep_their_types(cli, project, customers):
    table = customers()
    arrow = pa.table(
        {
            **table.drop(columns=["churned", "plan"]),
            "churned": pa.array(table["churned"] == "yes"),
            "plan": pa.array(table["plan"]).dictionary_encode(),
            "small": pa.array([None, *range(599)], pa.int16()),
            "price": pa.array([decimal.Decimal("1.50")] * 600),
            "tags": pa.array([["a", "b"]] * 600),
            "day": pa.array([datetime.date(2024, 1, 2)] * 600),
        }
    )
    for part in (0, 1):
        Path(f"parts/half={part}").mkdir(parents=True)
        pq.write_table(arrow.slice(300 * part, 300), f"parts/half={part}/rows.parquet")
    cli("run", *sets(data__path="parts", data__ignore="[small, price, tags, day, half]"))
    cli("clean", "latest", "--out", "clean.parquet")
    clean = pq.read_table("clean.parquet")
    assert clean.column_names == [*arrow.column_names, "half", *ADDED]
    assert clean.schema.types[:10] == pq.read_schema("parts/half=0/rows.parquet").types
    assert clean.select(arrow.column_names).to_pylist() == arrow.to_pylist()
    assert clean["clean_label"].type == pa.bool_()
    assert (clean["clean_label"].to_numpy() != table["y_true"]).sum() < 10

    cli("clean", "latest", "--out", "clean.csv")
    assert as_text("clean.csv").loc[0, ["price", "tags", "day"]].tolist() == [
        "1.50",
        '["a", "b"]',
        "2024-01-02",
    ]
    assert "would change the input" in cli("clean", "latest", "--out", "parts/more.parquet", status=2).err


def test_a_workbook_keeps_its_numbers_and_its_codes(cli, project, customers):
    customers().assign(day=pd.Timestamp("2024-01-02")).to_excel("customers.xlsx", index=False)
    cli("run", *sets(data__path="customers.xlsx"))
    cli("clean", "latest", "--out", "clean.xlsx")
    before, after = (
        list(openpyxl.load_workbook(f"{name}.xlsx").active.values) for name in ("customers", "clean")
    )
    assert [row[:-3] for row in after] == before


def test_checks_overrule_and_an_uncertain_verdict_changes_nothing_else(cli, project, customers):
    table = customers()
    table["spend"] = (np.random.default_rng(0).normal(size=600) + 1.2 * table["y_true"]).round(2)
    table.to_csv("customers.csv", index=False)
    table.loc[:19, ["customer_id"]].assign(verified=table["y_true"].map(WORDS)).to_csv("own.csv", index=False)
    assert cli("run", "--json", *sets(data__verified="own.csv")).json["verdict"] == "uncertain"
    assert "uncertain" in cli("clean", "latest", "--out", "clean.csv").out
    clean = as_text("clean.csv")
    assert clean["clean_source"].tolist() == ["checked"] * 20 + ["given"] * 580
    assert wrong(clean[:20]) == 0 < wrong(clean[:20], "churned")
    assert set(clean["clean_probability"][:20]) == {"1"}
    assert (clean["clean_label"] == clean["churned"])[20:].all()


def test_an_evaluation_and_an_audit_can_be_cleaned(cli, project, customers):
    table = customers()
    table["human"] = table["y_true"].map(WORDS).where(table.index % 4 == 0)
    table.assign(spend=table["spend"].mask(table.index == 1)).drop(columns="y_true").to_csv(
        "t.csv", index=False
    )
    checks = sets(data__verified="{column: human, random: true}")
    cli("evaluate", "t.csv", "--label", "churned", "--score", "spend", *checks)
    cli("clean", "latest", "--out", "clean.csv")
    clean = as_text("clean.csv").assign(y_true=table["y_true"])
    assert wrong(clean) < 15
    assert clean.loc[1, ADDED].tolist() == [table["churned"][1], "given", ""]

    cli("audit", "t.csv", "--label", "churned", "--checked", "human", "--random")
    cli("clean", "latest", "--out", "clean.csv")
    assert (as_text("clean.csv")["clean_label"] == table["human"].fillna(table["churned"])).all()


def test_two_files_become_one_table(cli, project, customers):
    table = customers().drop(columns="churned")
    is_known = (table["y_true"] == 1) & (table.index % 3 > 0)
    table[is_known].to_csv("known.csv", index=False)
    table[~is_known].iloc[:, ::-1].to_csv("rest.csv", index=False)
    data = "{positives: known.csv, unlabelled: rest.csv, id: customer_id, truth: y_true}"
    cli("run", *sets(data=data, noise="pu_censoring"))
    cli("clean", "latest", "--out", "clean.csv")
    clean = as_text("clean.csv")
    assert clean["customer_id"].tolist() == [
        *table["customer_id"][is_known],
        *table["customer_id"][~is_known],
    ]
    assert clean["label"].tolist() == ["1"] * is_known.sum() + ["0"] * (~is_known).sum()
    assert (clean["clean_label"] != clean["y_true"]).sum() < 10


def test_each_line_of_an_export_gets_its_items_label(cli, project):
    rng = np.random.default_rng(0)
    truth = rng.random(300) < 0.4
    lines = pd.concat(
        pd.DataFrame({"item": range(300), "worker": f"w{at}", "answer": truth ^ (rng.random(300) < rate)})
        for at, rate in enumerate((0.03, 0.05, 0.1, 0.4, 0.4, 0.4))
    ).sample(frac=1, random_state=0)
    lines.assign(answer=lines["answer"].map({True: "yes", False: "no"})).to_csv("votes.csv", index=False)
    votes = "{votes: {path: votes.csv, id: item, labeller: worker, label: answer}}"
    cli("run", *sets(data=votes, noise="labellers"))
    assert "Wrote 1,800 rows" in cli("clean", "latest", "--out", "clean.csv").out
    clean = pd.read_csv("clean.csv")
    assert clean["item"].tolist() == lines["item"].tolist()
    assert np.mean((clean["clean_label"] == "yes") != truth[clean["item"]]) < 0.03
    tied = lines.groupby("item")["answer"].transform("sum").to_numpy() == 3
    assert set(clean["clean_source"][tied]) == {"inferred"}


def test_soft_labels_are_rounded(cli, project, customers):
    table = customers()
    table["churned"] = np.where(table["y_true"], 0.9, 0.2)
    table.to_csv("customers.csv", index=False)
    cli("run", *sets(noise="soft"))
    cli("clean", "latest", "--out", "clean.csv")
    clean = pd.read_csv("clean.csv")
    assert clean["clean_label"].equals(clean["y_true"])
    assert clean["clean_probability"].tolist() == np.where(table["y_true"], 0.9, 0.8).tolist()


def test_a_query_is_run_again(cli, project, customers):
    with closing(sqlite3.connect("shop")) as database:
        customers().to_sql("customers", database, index=False)
    sql = "{uri: 'sqlite:///shop', query: select * from customers}"
    cli("run", *sets(data__path="null", data__sql=sql))
    cli("clean", "latest", "--out", "clean.csv")
    clean = as_text("clean.csv")
    assert clean["customer_id"].tolist() == customers()["customer_id"].tolist()
    assert wrong(clean) < 10
    assert "overwrite the input" in cli("clean", "latest", "--out", "shop", status=2).err
    with closing(sqlite3.connect("shop")) as database, database:
        database.execute("insert into customers (rowid, customer_id) values (0, 'new')")
    assert "has changed since" in cli("clean", "latest", "--out", "clean.csv", status=2).err


def test_a_pattern_is_cleaned_until_it_gains_a_file(cli, project, customers):
    table = customers()
    table[:300].to_csv("part1.csv", index=False)
    table[300:].to_csv("part2.csv", index=False)
    cli("run", *sets(data__path="part*.csv"))
    assert "part of the input" in cli("clean", "latest", "--out", "part3.csv", status=2).err
    cli("clean", "latest", "--out", "clean.csv")
    assert wrong(as_text("clean.csv")) < 10
    shutil.copy("part2.csv", "part0.csv")
    assert "has changed since" in cli("clean", "latest", "--out", "clean.csv", status=2).err


def test_the_input_is_never_overwritten_and_must_be_the_runs(cli, project):
    text = Path("customers.csv").read_text()
    for out in ("customers.csv", "pipeline.yaml"):
        assert "would overwrite the input" in cli("clean", "latest", "--out", out, status=2).err
    Path("customers.csv").write_text(text.replace("basic", "basis", 1))
    assert "has changed since" in cli("clean", "latest", "--out", "clean.csv", status=2).err
    Path("customers.csv").unlink()
    assert "There is no file" in cli("clean", "latest", "--out", "clean.csv", status=2).err
    assert not Path("clean.csv").exists()


def test_runs_that_cannot_be_cleaned_say_why(cli, project, customers):
    assert "corrpipe clean" not in cli("run", *sets(data__truth="null", inject__rho_pos=0.2)).out
    assert "inject" in cli("clean", "latest", "--out", "clean.csv", status=2).err
    corrpipe.run(data=customers())
    assert "DataFrame" in cli("clean", "latest", "--out", "clean.csv", status=2).err


def test_a_new_sheet_may_agree_with_a_clean_label_that_has_no_marks(cli, project, customers):
    table = customers().drop(columns="churned")
    table.assign(clean_label=table["y_true"].map(WORDS)).to_csv("customers.csv", index=False)
    cli("run", *(on_clean := sets(data__label="clean_label")))
    checked_sheet(cli, table)
    assert cli("run", "--json", *on_clean, *sets(data__verified="sheet.csv")).json["verdict"] == "verified"


def test_a_run_on_the_clean_table_is_not_misled(cli, project, customers):
    checked_sheet(cli, customers())
    first = cli("run", "--json", *sets(data__verified="sheet.csv")).json
    assert "by checks" in cli("clean", "latest", "--out", "clean.csv").out

    again = cli("run", "--json", *sets(data__path="clean.csv", data__verified="sheet.csv")).json
    assert (again["noise"], again["metrics"]) == (first["noise"], first["metrics"])
    assert "clean_columns" in [each["code"] for each in again["warnings"]]
    assert "_input" in cli("clean", "latest", "--out", "twice.csv").err
    assert list(as_text("twice.csv"))[-6:] == [*(f"{name}_input" for name in ADDED), *ADDED]

    as_checks = sets(data__path="clean.csv", data__verified="{column: clean_label, random: true}")
    assert "a model's guesses" in cli("run", *as_checks, status=2).err

    on_clean = sets(data__path="clean.csv", data__label="clean_label", data__ignore="[churned]")
    as_text("sheet.csv")[["customer_id", "verified"]].to_csv("own.csv", index=False)
    refused = cli("run", *on_clean, *sets(data__verified="{path: own.csv, random: true}"), status=2)
    assert "were written into 'clean_label'" in refused.err
    old = cli("run", "--json", *on_clean, *sets(data__verified="sheet.csv"))
    assert old.json["verdict"] != "verified"

    as_text("clean.csv").drop(columns=ADDED[1:]).to_csv("bare.csv", index=False)
    own = "{path: own.csv, random: true}"
    unchecked = as_text("clean.csv").query("clean_source == 'given'")[:40]
    unchecked[["customer_id"]].assign(verified="yes").to_csv("later.csv", index=False)
    for checks in (own, f"[{own}, {{path: later.csv, random: true}}]"):
        bare = sets(data__path="bare.csv", data__verified=checks)
        assert "they verify nothing" in cli("run", *on_clean, *bare, status=2).err

    clean = as_text("clean.csv")
    clean.assign(churned=clean.pop("clean_label")).to_csv("renamed.csv", index=False)
    renamed = sets(data__path="renamed.csv", data__verified=own)
    assert "were written into 'churned'" in cli("run", *renamed, status=2).err
    as_text("twice.csv").assign(clean_source="given").to_csv("twice.csv", index=False)
    twice = sets(data__path="twice.csv", data__verified=own)
    assert "were written into 'clean_label'" in cli("run", *on_clean, *twice, status=2).err

    assert "look better than they are" in cli("run", *on_clean).err
    checked_sheet(cli, customers(), "new.csv")
    assert cli("run", "--json", *on_clean, *sets(data__verified="new.csv")).json["verdict"] == "verified"
