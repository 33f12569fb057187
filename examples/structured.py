"""Write structured.csv: two made-up Gaussian classes, labelled in four ways that each have some structure."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

ROWS = 1200
rng = np.random.default_rng(0)
truth = (rng.random(ROWS) < 0.4).astype(int)
points = (rng.normal(size=(ROWS, 2)) + np.outer(2 * truth - 1, [2, 1.5])).round(2)


def flipped(rho_pos, rho_neg):
    return np.where(rng.random(ROWS) < np.where(truth, rho_pos, rho_neg), 1 - truth, truth)


table = pd.DataFrame(points, columns=["x1", "x2"]).assign(y_true=truth)
for name, rates in zip("abcd", [(0.1, 0.1), (0.3, 0.05), (0.15, 0.3), (0.5, 0.5)], strict=True):
    table[f"vote_{name}"] = pd.Series(flipped(*rates), dtype="Int8").where(rng.random(ROWS) < 0.8)

table["site"] = rng.choice(["north", "south"], ROWS)
table["site_label"] = np.where(table["site"] == "north", flipped(0.05, 0.05), flipped(0.35, 0.2))

start, delay = rng.integers(365, size=ROWS), rng.gamma(2, 30, ROWS).round()
table["late_label"] = flipped(0.2, 0) * (start + delay < 365)
table["late_start"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(start, "D")
table["late_report"] = (table["late_start"] + pd.to_timedelta(delay, "D")).where(table["late_label"] == 1)

table["chance"] = expit(4 * points[:, 0] + np.log(0.4 / 0.6)).round(2)
table.to_csv(Path(__file__).with_suffix(".csv"), index=False)
