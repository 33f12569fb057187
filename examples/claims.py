"""Writes warehouse.db: made-up insurance claims as they stood on a given day, for docs/monthly.md.

Fraud is reported weeks late, or never. A second scheme starts in November 2024.
"""

import sqlite3
import sys
from contextlib import closing

import numpy as np
import pandas as pd

today, rows, luck = pd.Timestamp(sys.argv[1]), 26_000, np.random.default_rng(0)
opened = pd.Timestamp("2024-01-01") + pd.to_timedelta(np.sort(luck.integers(397, size=rows)), "D")
staged = luck.random(rows) < 0.035
repeated = ~staged & (luck.random(rows) < 0.035) & (opened >= "2024-11-01")
reported = opened + pd.to_timedelta(luck.exponential(12, rows).round(), "D")
is_known = (staged | repeated) & (luck.random(rows) < 0.75) & (reported < today)
claims = pd.DataFrame(
    {
        "claim_id": [f"C{row:06d}" for row in range(rows)],
        "opened_at": opened.date,
        "amount": np.exp(luck.normal(6.5 + 2.2 * staged, 0.55)).round(2),
        "policy_days": np.exp(luck.normal(6.3 - 2.6 * staged, 0.7)).round().astype(int),
        "earlier_claims": luck.poisson(0.4 + 9 * repeated),
        "channel": luck.choice(["agent", "phone", "web"], rows),
        "reported_at": reported.strftime("%Y-%m-%d").where(is_known),
    }
)
with closing(sqlite3.connect("warehouse.db")) as warehouse:
    claims[opened < today].astype({"opened_at": str}).to_sql(
        "claims", warehouse, if_exists="replace", index=False
    )
