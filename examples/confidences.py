"""Write confidences.csv: two equally likely Gaussian classes, of which training sees only the positives."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

#: The centre of the positives. The negatives are centred on its opposite.
CENTRE = np.array([0.6, 0.4])

rng = np.random.default_rng(0)
truth = np.concatenate([np.ones(600), rng.integers(0, 2, 400)])
is_test = np.arange(len(truth)) >= 600
points = (rng.normal(size=(len(truth), 2)) + np.outer(2 * truth - 1, CENTRE)).round(2)

table = pd.DataFrame(points, columns=["x1", "x2"])
table["confidence"] = pd.Series(expit(2 * points @ CENTRE).round(4)).mask(is_test)
table["y_true"] = pd.Series(truth, dtype="Int8").where(is_test)
table["split"] = np.where(is_test, "test", "train")
table.to_csv(Path(__file__).with_suffix(".csv"), index=False)
