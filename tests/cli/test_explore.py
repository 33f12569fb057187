"""`predict --explore`: the alerts, a random sample of the other rows, and each row's chance."""

from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import kstest


def explored(cli, table, *options, top=40, explore=300):
    cli("predict", "out/model", table, "--out", "a.parquet", "--top", top, "--explore", explore, *options)
    return pd.read_parquet("a.parquet")


def test_the_draw_is_uniform_whatever_the_batches_and_new_for_another_table(
    cli, project, customers, monkeypatch
):
    table = customers(3_500, 2).assign(chance="mine")
    table.to_parquet("new.parquet")
    customers(3_500, 3).to_parquet("next.parquet")
    cli("predict", "out/model", "new.parquet", "--out", "all.parquet", "--explain", 1)
    every, whole = pd.read_parquet("all.parquet"), explored(cli, "new.parquet")
    monkeypatch.setattr("corrpipe.tables.formats.parquet._BATCH_CELLS", 1)
    rows = explored(cli, "new.parquet", "--explain", 1, "--keep", "chance")

    assert rows.row.tolist() == whole.row.tolist() and rows.row.is_unique
    assert rows.chance.tolist() == [1] * 40 + [300 / 3_460] * 300 and set(rows.chance_input) == {"mine"}
    assert rows.score[:40].tolist() == sorted(every.score, reverse=True)[:40]
    pd.testing.assert_frame_equal(rows[list(every)], every.loc[rows.row].reset_index(drop=True))
    for places in (rows.row[40:] / 3_500, every.score.rank(pct=True)[rows.row[40:]]):
        assert kstest(places, "uniform").pvalue > 0.01
    assert explored(cli, "next.parquet").row[40:].isin(rows.row).mean() < 0.2


def test_the_draw_is_the_same_in_any_format_and_new_for_a_table_that_has_grown(cli, project, customers):
    table = customers(3_001, 2)
    table.to_parquet("grown.parquet")
    table[:-1].to_parquet("new.parquet")
    table[:-1].to_csv("new.csv", index=False)
    rows = explored(cli, "new.parquet").row
    assert explored(cli, "new.csv").row.tolist() == rows.tolist()
    assert explored(cli, "grown.parquet").row[40:].isin(rows).mean() == pytest.approx(0.1, abs=0.06)


@pytest.mark.parametrize("top", [590, 700])
def test_exploring_more_than_the_rest_takes_every_row_for_certain(cli, project, top):
    rows = explored(cli, "customers.csv", top=top, explore=50)
    assert len(rows) == 600 and (rows.chance == 1).all()


def test_exploring_needs_alerts(cli, project):
    said = cli("predict", "latest", "customers.csv", "--out", "a.csv", "--explore", 5, status=2).err
    assert "--top N" in said and not Path("a.csv").exists()
