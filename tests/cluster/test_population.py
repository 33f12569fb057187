import numpy as np
import pytest

from benchmarks.harness import covers


def test_weights_and_subgroups_hold_on_a_cluster(project, table, learn):
    weights = np.where(table["y_true"], 100.0, 400.0)
    project.write(table.assign(w=weights))
    result = learn(project.plan({"weight": "w", "subgroups": ["plan"]}, compute={"dask": "local"})).result
    assert result.noise["prior"].true == pytest.approx(
        np.average(table["y_true"], weights=weights), abs=0.015
    )
    assert covers(result.noise["prior"])
    assert {each.value: each.rows for each in result.subgroups} == table["plan"].value_counts().to_dict()
