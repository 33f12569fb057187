from pathlib import Path

import mlflow
import numpy as np
import pandas as pd
import pytest

from corrpipe.tables.reading.reader import read_table
from tests.texts import make_texts

ODD = '=HYPERLINK("x") <script>alert(1)</script>,\n"quoted" '


@pytest.fixture
def tickets(cli, project):
    table = make_texts(400).drop(columns="truth")
    table = table.assign(body=ODD + table.body, age=np.arange(400) % 7)
    table.to_csv("tickets.csv", index=False)
    cli("init", "tickets.csv", "--label", "label", "--out", "text.yaml", "--set", "backend=logistic")
    return table


def test_text_stays_text_from_init_to_the_served_model(cli, tickets):
    assert "text: [body]" in Path("text.yaml").read_text()
    cli("run", "text.yaml", "--out", "texts")
    cli("review", "latest", "--rows", 30, "--out", "sheet.xlsx")
    for file in ("texts/suspects.csv", "sheet.xlsx"):
        shown = read_table(file).frame
        assert shown["body"].tolist() == tickets.body[shown["row"]].tolist()
    assert pd.read_csv("texts/suspects.csv").body.str.startswith("'=").all()
    page = Path("texts/report.html").read_text()
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "<bdi>please</bdi>" in page

    cli("predict", "latest", "tickets.csv", "--out", "scores.csv")
    served = mlflow.pyfunc.load_model("texts/model").predict(tickets[["body", "age"]])
    np.testing.assert_allclose(served.score, pd.read_csv("scores.csv").score, atol=1e-6)


def test_without_rows_no_text_is_in_the_model_or_the_report_and_the_run_says_what_is(cli, tickets):
    done = cli("run", "text.yaml", "--out", "texts", "--set", "tracking.rows=false")
    assert "the model holds" in done.err
    files = [Path("texts/report.html"), *(file for file in Path("texts/model").rglob("*") if file.is_file())]
    stored = b"".join(file.read_bytes() for file in files)
    assert not any(text.removeprefix(ODD).encode() in stored for text in tickets.body)


@pytest.mark.parametrize(
    ("setting", "message"), [("data.ignore=body", "one role"), ("data.text=bod", "'body'?")]
)
def test_a_text_column_must_exist_and_have_no_other_role(cli, tickets, setting, message):
    assert message in cli("run", "text.yaml", "--set", setting, status=2).err
