"""Writes week1.csv and week2.csv: made-up answers of two systems, with a judge's verdicts, for docs/audit.md.

B is right more often than A, but the judge passes more of A's wrong answers. B improves in the second week.
The column `human` simulates checks: it holds the true label of some random questions.
"""

import numpy as np
import pandas as pd

QUESTIONS, CHECKED = 2_000, 400
PASSED_WRONGLY = {"A": 0.35, "B": 0.1}
rng = np.random.default_rng(0)

for week, rates in {"week1": {"A": 0.6, "B": 0.7}, "week2": {"A": 0.6, "B": 0.8}}.items():
    hardness, is_checked = rng.random(QUESTIONS), rng.permutation(QUESTIONS) < CHECKED
    parts = []
    for system, rate in rates.items():
        is_right = np.where(rng.random(QUESTIONS) < 0.7, hardness, rng.random(QUESTIONS)) < rate
        is_passed = rng.random(QUESTIONS) < np.where(is_right, 0.96, PASSED_WRONGLY[system])
        part = pd.DataFrame({"question": range(QUESTIONS), "system": system})
        part["judge"] = np.where(is_passed, "pass", "fail")
        if week == "week1":
            part["human"] = pd.Series(np.where(is_right, "pass", "fail")).where(is_checked)
        parts.append(part)
    pd.concat(parts).to_csv(f"{week}.csv", index=False)
