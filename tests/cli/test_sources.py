"""Every kind of source gives what the same rows in one CSV file give, and can be reviewed."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import sqlalchemy

import corrpipe
from corrpipe.cluster.client import open_cluster
from tests.servers import PASSWORD


@pytest.fixture
def table(project):
    return pd.read_csv("customers.csv", dtype={"customer_id": str})


def write_months(table, folder="exports"):
    """Named so that plain order would be wrong, and each saved in another way."""
    Path(folder).mkdir()
    table[:200].to_csv(f"{folder}/month2.csv", index=False)
    table[200:400].iloc[:, ::-1].rename(columns=str.upper).to_csv(f"{folder}/month9.csv", index=False)
    table[400:].to_csv(f"{folder}/month10.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    Path(f"{folder}/README.md").write_text("Monthly exports")


def settings(**source):
    keys = {"path": None, **source}
    return [part for key, value in keys.items() for part in ("--set", f"data.{key}={json.dumps(value)}")]


def assert_as_the_file(result):
    expected = json.loads(Path("out/result.json").read_text())
    assert (result["rows"], result["noise"], result["metrics"]) == (
        600,
        expected["noise"],
        expected["metrics"],
    )


def filled_in(cli, table):
    cli("review", "latest", "--rows", 100, "--out", "review.csv")
    sheet = pd.read_csv("review.csv", dtype={"customer_id": str})
    assert sheet.spend.tolist() == table.spend[sheet.row].tolist()
    truth = table.set_index("customer_id").y_true[sheet.customer_id]
    sheet.assign(verified=truth.map({0: "no", 1: "yes"}).array).to_csv("review.csv", index=False)
    return "--set", "data.verified=review.csv"


def assert_no_password(*texts):
    stored = [file.read_bytes() for file in Path("mlruns").rglob("*") if file.is_file()]
    assert not any(PASSWORD.encode() in each for each in [*stored, *map(str.encode, texts)])


@pytest.mark.parametrize(
    "path", ["exports", "exports/month*.csv", [f"exports/month{n}.csv" for n in (2, 9, 10)]]
)
def test_several_files_are_one_table(cli, table, path):
    write_months(table)
    assert_as_the_file(cli("run", "--json", *settings(path=path)).json)
    table[:5].to_csv("exports/month11.csv", index=False)
    answers = filled_in(cli, table)
    Path("exports/month11.csv").unlink()
    assert cli("run", "--json", *settings(path=path), *answers).json["verdict"] == "verified"


@pytest.fixture(scope="module")
def scheduler():
    with open_cluster("local", 1) as client:
        yield client.scheduler.address


@pytest.fixture(params=["one", "dask"])
def compute(request):
    """The options for one machine, and for a cluster that is started only once."""
    return () if request.param == "one" else ("--set", f"compute.dask={request.getfixturevalue('scheduler')}")


def test_a_table_among_parquet_parts_is_not_left_out_in_silence(cli, table, compute):
    Path("exports").mkdir()
    table[:500].to_parquet("exports/january.parquet")
    table[500:].to_csv("exports/february.csv", index=False)
    result = cli("run", "--json", *settings(path="exports"), "--set", "backend=lightgbm", *compute).json
    (said,) = [each["message"] for each in result["warnings"] if each["code"] == "files_left_out"]
    assert result["rows"] == 500 and "'february.csv'" in said
    assert cli("predict", "out/model", "exports", "--out", "x.csv", *compute).err.count("february.csv") == 1


def test_predict_takes_a_pattern_and_leaves_its_files_alone(cli, table):
    write_months(table)
    cli("predict", "out/model", "exports/*.csv", "--out", "many.csv")
    cli("predict", "out/model", "customers.csv", "--out", "one.csv")
    assert Path("many.csv").read_text() == Path("one.csv").read_text()
    assert (
        "overwrite"
        in cli("predict", "out/model", "exports/*.csv", "--out", "exports/month2.csv", status=2).err
    )


def test_one_partition_is_tested_on_and_scored_with_its_folders_column(cli, table, compute):
    for name, rows in (("lake", table[:450]), ("later", table[450:])):
        rows.to_parquet(name, partition_cols=["plan"])
    source = settings(path="lake/**", test="later/plan=pro/*.parquet", subgroups="plan")
    result = cli("run", "--json", *source, "--set", "backend=lightgbm", *compute).json
    assert (result["rows"], result["test"]["rows"]) == (450, (table.plan[450:] == "pro").sum())
    cli("predict", "latest", "later/plan=pro", "--keep", "plan", "--out", "pro.csv", *compute)
    assert set(pd.read_csv("pro.csv").plan) == {"pro"}


@pytest.mark.parametrize("path", ["exports", "exports/**/*.csv", "exports/*"])
def test_a_run_writes_nothing_that_the_next_would_read(cli, table, path):
    write_months(table)
    assert "the input" in cli("run", *settings(path=path), "--out", "exports/out", status=2).err
    assert not Path("exports/out").exists()


@pytest.mark.parametrize("setting", ["sheet=Data", "types={plan: category}", "letter_case=keep"])
def test_predict_refuses_a_key_that_it_cannot_apply(cli, project, setting):
    command = ["predict", "out/model", "customers.csv", "--out", "x.csv", "--set", f"data.read.{setting}"]
    assert f"data.read.{setting.partition('=')[0]}" in cli(*command, status=2).err


def test_one_file_shows_how_the_dates_of_another_are_meant(cli, table):
    days = pd.Series(["03/02/2024"] * 300 + ["25/03/2024"] * 200 + ["02/04/2024"] * 100)
    for name, rows in (("a", slice(300)), ("b", slice(300, None))):
        table.assign(day=days)[rows].to_csv(f"part_{name}.csv", index=False)
    result = cli("run", "--json", *settings(path="part_*.csv", time="day", test={"from": "2024-04-01"})).json
    assert (result["rows"], result["test"]["rows"]) == (500, 100)
    assert result["curves"]["labels_over_time"]["share"] == pytest.approx(
        [(table.churned[rows] == "yes").mean() for rows in (slice(300), slice(300, 500))], abs=1e-6
    )


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ({"path": "nothing/*.csv"}, "No file matches"),
        ({"path": ["customers.csv", "cust*.csv"]}, "is named twice"),
        ({"path": ["customers.csv", "out/suspects.csv"]}, "Only one of customers.csv and suspects.csv has"),
        ({"path": "cust*.csv", "test": "customers.csv"}, "the table that is trained on"),
        ({"path": "nowhere://a/b.csv"}, "Cannot read nowhere://a/b.csv"),
        ({"sql": {"uri": "sqlite:///absent.db", "query": "select 1"}}, "There is no database"),
        ({"sql": {"uri": "host=db password=x", "query": "select 1"}}, "data.sql.uri should be a URL"),
        ({"sql": {"uri": "sqlite:///${NOT_SET}", "query": "select 1"}}, "NOT_SET is not set"),
        ({"path": "customers.csv", "test": {"from": "2024-01-01"}}, "has test.from, but no time"),
        ({"path": "customers.csv", "time": "visits", "test": {"from": "2024-01-01"}}, "holds numbers"),
        ({"path": "customers.csv", "time": "visits", "test": {"from": 99}}, "data.test.from picks no row"),
        ({"path": "customers.csv", "time": "plan"}, "which is no date"),
    ],
)
def test_a_source_that_cannot_be_right_is_refused(cli, project, source, said):
    assert said in cli("run", *settings(**source), status=2).err


def test_a_month_is_neither_lost_nor_repeated_in_silence(cli, table):
    write_months(table)
    for other in ("month2.txt", "month4.log", "month5.csv.bak"):
        Path("exports", other).write_text("no table")
    table[150:200].to_csv("exports/month3.txt", index=False)
    assert "month3.txt is named like" in cli("run", *settings(path="exports"), status=2).err
    Path("exports/month3.txt").rename("exports/month3.csv")
    assert "has 50 exact repeats" in cli("run", *settings(path="exports")).err
    twice = pd.concat([table, table[:30], table[30:90].assign(visits=99)]).assign(scan=b"\xff")
    twice.assign(tags=[[1]] * len(twice)).to_parquet("twice.parquet")
    assert "has 30 exact repeats" in cli("run", *settings(path="twice.parquet")).err


@pytest.mark.parametrize(
    "command",
    ["run", "predict latest customers.csv", "review latest --rows 50", "init customers.csv --label churned"],
)
def test_an_output_cannot_be_a_url(cli, project, command):
    assert "Cannot write to s3://." in cli(*command.split(), "--out", "s3://lake/new.csv", status=2).err
    assert not Path("s3:").exists()


def test_a_dict_and_a_frame(cli, table):
    keys = {
        "data": {"label": "churned", "id": "customer_id", "truth": "y_true"},
        "noise": "ccn",
        "backend": "logistic",
    }
    frame = table.set_axis([7] * 600)
    assert_as_the_file(corrpipe.run(keys, data=frame).to_dict())
    assert frame.attrs == {} and "path" not in keys["data"]
    filled_in(cli, table)
    assert corrpipe.run(keys, {"data.verified": "review.csv"}, data=frame).verdict == "verified"


def test_a_query_of_postgres(cli, table, postgres):
    engine = sqlalchemy.create_engine(postgres.replace("postgresql:", "postgresql+psycopg:"))
    table.to_sql("customers", engine, index=False, dtype={"spend": sqlalchemy.Numeric(8, 2)})
    query = "select * from customers where plan not like '%:x' order by customer_id"
    source = settings(sql={"uri": postgres, "query": query})
    done = cli("run", "--json", *source)
    assert_as_the_file(done.json)
    with engine.begin() as connection:
        connection.exec_driver_sql("update customers set spend = spend + 1")
    assert cli("run", "--json", *source, *filled_in(cli, table)).json["checked"]["rows"] == 100

    refused = cli("run", *settings(sql={"uri": postgres.replace("@", "x@"), "query": query}), status=2)
    misspelt = cli("run", *settings(sql={"uri": postgres, "query": "select * from nobody"}), status=2)
    cli("run", *settings(sql={"uri": postgres, "query": "delete from customers returning plan"}), status=2)
    assert "authentication failed" in refused.err and '"nobody" does not exist' in misspelt.err
    assert "for user ***" in refused.err
    binary = settings(sql={"uri": postgres, "query": r"select '\xff'::bytea as photo"})
    assert "a column of binary data" in cli("run", *binary, status=2).err
    assert len(pd.read_sql_table("customers", engine)) == 600
    assert_no_password(done.out, done.err, refused.err, misspelt.err)


def test_postgres_as_the_store(cli, project, postgres):
    refused = cli("run", "--set", f"tracking.uri={postgres.replace('@', 'x@')}", status=2)
    assert "authentication failed" in refused.err
    done = cli("run", "--set", f"tracking.uri={postgres}", "--set", "tracking.register=churn")
    assert "Registered as models:/churn/1" in done.out
    assert_no_password(refused.err, done.out, done.err)


def test_files_in_an_object_store(cli, table, s3):
    write_months(table)
    s3.put("exports", "lake/exports", recursive=True)
    shutil.rmtree("exports")
    for path in ("s3://lake/exports/*.csv", "s3://lake/exports"):
        assert_as_the_file(cli("run", "--json", *settings(path=path)).json)
    assert cli("run", "--json", *settings(path=path), *filled_in(cli, table)).json["verdict"] == "verified"
    assert "There is no file s3://lake/no.csv" in cli("run", *settings(path="s3://lake/no.csv"), status=2).err
    assert_no_password()


def test_parquet_in_an_object_store_on_dask_with_a_split_by_time_and_a_champion(cli, project, customers, s3):
    table = customers(4_000).assign(day=pd.date_range("2024-01-01", periods=4_000, freq="h"))
    table.loc[3_500:, "plan"] = "family"
    for part in range(4):
        table[1_000 * part : 1_000 * (part + 1)].to_parquet(f"s3://lake/parts/batch={part}/rows.parquet")
    source = settings(path="s3://lake/parts", time="day", test={"from": "2024-05-01"}, ignore="batch")
    promoting = [
        "--set",
        "tracking={register: churn, alias: champion}",
        "--set",
        "require.beats=models:/churn@champion",
    ]
    alone = cli("run", "--json", *source, *promoting).json
    dask = ["--set", "compute={dask: local, threads: 1}"]
    spread = cli("run", "--json", *source, *promoting, *dask, "--set", "backend=lightgbm", status=3).json
    unseen = "For models:/churn/1: Unseen categories were taken as missing: 500 rows of 'plan'"
    assert any(each["message"].startswith(unseen) for each in spread["warnings"])
    assert alone["rows"] == spread["rows"] == (table.day < "2024-05-01").sum()
    assert alone["curves"]["test_labels_over_time"] == spread["curves"]["test_labels_over_time"]
    assert spread["champion"]["metrics"]["auc"]["true"] == pytest.approx(
        alone["test"]["metrics"]["auc"]["true"], abs=0.002
    )
    filled_in(cli, table)
    cli("predict", "latest", "s3://lake/parts", "--out", "top.csv", "--top", 5, "--explain", 1, *dask)
    assert pd.read_csv("top.csv").reason_1.str.startswith("spend = ").tolist() == [True] * 5
