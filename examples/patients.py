"""Made-up patients, of whom only some of the ill are `diagnosed`, for docs/positives.md.

`python patients.py` writes patients.csv and new_patients.csv. `python patients.py SHEET` simulates a
checker instead: it fills in that review sheet with the true labels.
"""

import sys

import numpy as np
import pandas as pd

#: Each of the two tables has this many patients.
ROWS = 6_000
#: The true share of the ill, and the share of them who have no diagnosis.
PRIOR, MISSED = 0.2, 0.4

rng, rows = np.random.default_rng(0), 2 * ROWS
truth = rng.random(rows) < PRIOR
patients = pd.DataFrame(
    {
        "patient_id": [f"P{row:05d}" for row in range(rows)],
        "age": rng.normal(48 + 8 * truth, 10).round().astype(int),
        "bmi": rng.normal(26 + 3 * truth, 4).round(1),
        "glucose": rng.normal(95 + 42 * truth, 12).round().astype(int),
        "diagnosed": np.where(truth & (rng.random(rows) >= MISSED), "yes", ""),
    }
)

if sys.argv[1:]:
    sheet = pd.read_csv(sys.argv[1], dtype=str)
    sheet["verified"] = np.where(truth[sheet["row"].astype(int)], "yes", "no")
    sheet.to_csv(sys.argv[1], index=False)
else:
    patients[:ROWS].to_csv("patients.csv", index=False)
    patients[ROWS:].drop(columns="diagnosed").to_csv("new_patients.csv", index=False)
