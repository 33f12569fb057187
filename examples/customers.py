"""Made-up customers whose `status` is partly wrong, for docs/clean.md.

`python customers.py` writes customers.csv and new_customers.csv. `python customers.py SHEET` simulates a
checker instead: it fills in that review sheet with the true labels.
"""

import sys

import numpy as np
import pandas as pd

#: Each of the two tables has this many customers.
ROWS = 5_000
#: The true share of churners, the share of them marked as stayed, and that of the others marked as churned.
PRIOR, MISSED, FALSE_ALARMS = 0.3, 0.2, 0.05

rng, rows = np.random.default_rng(1), 2 * ROWS
truth = rng.random(rows) < PRIOR
customers = pd.DataFrame(
    {
        "customer_id": [f"C{row:05d}" for row in range(rows)],
        "days_idle": np.exp(rng.normal(2.3 + 1.6 * truth, 0.6)).round().astype(int),
        "spend": np.exp(rng.normal(4.0 - 0.9 * truth, 0.5)).round(2),
        "complaints": rng.poisson(0.4 + 1.2 * truth),
        "plan": rng.choice(["basic", "plus", "pro"], rows),
    }
)
is_wrong = rng.random(rows) < np.where(truth, MISSED, FALSE_ALARMS)

if sys.argv[1:]:
    sheet = pd.read_csv(sys.argv[1], dtype=str)
    sheet["verified"] = np.where(truth[sheet["row"].astype(int)], "churned", "stayed")
    sheet.to_csv(sys.argv[1], index=False)
else:
    labelled = customers.assign(status=np.where(truth ^ is_wrong, "churned", "stayed"))
    labelled[:ROWS].to_csv("customers.csv", index=False)
    customers[ROWS:].to_csv("new_customers.csv", index=False)
