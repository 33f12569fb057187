"""A saved view for each new experiment. Left to itself, MLflow's runs table shows no metric at all."""

import json
import time

KEY = "corrpipe"
TAG = f"mlflow.sharedViewState.{KEY}"

_METRICS = ("auc_observed", "auc", "auc_low", "auc_high", "err", "rho_pos", "rho_neg", "prior")
_PARAMS = ("noise", "backend", "estimator", "measure")


def tag_value() -> str:
    """The tag's value, in the form in which the UI saves its own views."""
    figures = ["tags.`verdict`", *(f"metrics.`{name}`" for name in _METRICS)]
    columns = [*figures, *(f"params.`{name}`" for name in _PARAMS), "attributes.`Dataset`"]
    charts = [("BAR", name) for name in _METRICS if not name.endswith(("_low", "_high"))] + [("LINE", "loss")]
    state = {
        "selectedColumns": columns,
        "columnOrder": ["attributes.`Run Name`", *columns],
        "columnWidths": {"attributes.`Run Name`": 380, **dict.fromkeys(columns, 130)},
        "compareRunSections": [{"uuid": KEY, "name": "Main figures", "display": True}],
        "compareRunCharts": [
            {"uuid": f"{KEY}-{name}", "type": kind, "metricKey": name, "metricSectionId": KEY}
            for kind, name in charts
        ],
    }
    return json.dumps({"name": KEY, "createdAt": int(time.time() * 1000), "state": json.dumps(state)})
