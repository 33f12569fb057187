"""Made-up insurance claims as they stood on a given day, for docs/monthly.md.

It writes warehouse.db, with simulated outcomes of the claims in any alerts-*.csv, and last month's claims as
batch.csv. Fraud is reported weeks late, or never. A second scheme, which nobody reports, starts in November.
"""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd

today, rows, luck = pd.Timestamp(sys.argv[1]), 28_000, np.random.default_rng(0)
opened = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(luck.integers(425, size=rows)), "D")
staged = luck.random(rows) < 0.035
repeated = ~staged & (luck.random(rows) < 0.06) & (opened >= "2024-11-01")
reported = opened + pd.to_timedelta(luck.exponential(12, rows).round(), "D")
is_due = (luck.random(rows) < 0.75) & (reported < today)
claims = pd.DataFrame(
    {
        "claim_id": [f"C{row:06d}" for row in range(rows)],
        "opened_at": opened.strftime("%Y-%m-%d"),
        "amount": np.exp(luck.normal(6.5 + 2.2 * staged, 0.55)).round(2),
        "policy_days": np.exp(luck.normal(6.3 - 2.6 * staged, 0.7)).round().astype(int),
        "earlier_claims": luck.poisson(0.4 + 9 * repeated),
        "channel": luck.choice(["agent", "phone", "web"], rows),
        "reported_at": reported.strftime("%Y-%m-%d").where(staged & is_due),
    }
)
batch = claims[(opened >= today - pd.DateOffset(months=1)) & (opened < today)]
batch.drop(columns="reported_at").to_csv("batch.csv", index=False)
with closing(sqlite3.connect("warehouse.db")) as warehouse:
    claims[opened < today].to_sql("claims", warehouse, if_exists="replace", index=False)
    if alerts := [pd.read_csv(path) for path in sorted(Path().glob("alerts-*.csv"))]:
        truth = claims[["claim_id"]].assign(fraud=staged | repeated)
        outcomes = pd.concat(alerts)[["claim_id", "chance"]].merge(truth)
        outcomes.to_sql("outcomes", warehouse, if_exists="replace", index=False)
