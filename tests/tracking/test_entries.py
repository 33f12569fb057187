import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mlflow.utils.validation import _validate_param_name

from corrpipe.errors import InputError
from corrpipe.redaction import redact, redact_known
from corrpipe.tracking import check_model_name, entries
from tests.tracking.support import RESULT


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.text() | st.text(alphabet="./ aA_2:") | st.just("k" * 400), max_size=6))
def test_any_text_becomes_distinct_keys_that_mlflow_accepts(keys):
    valid = entries.valid_keys(keys)
    assert len({key.casefold() for key in valid}) == len(keys)
    for key in valid:
        _validate_param_name(key)
        assert 0 < len(key) <= 250


def test_ordinary_keys_and_values_are_kept_as_they_are():
    values = {"noise.rho_pos": 0.1, "data.ignore": ["é", "b"], "backend": "lightgbm", "unset": None}
    assert entries.texts(values) == {
        "noise.rho_pos": "0.1",
        "data.ignore": '["é", "b"]',
        "backend": "lightgbm",
    }


def test_metrics_leave_out_what_is_unknown_or_infinite():
    result = {**RESULT, "threshold": math.inf, "test": {"rows": 3, "metrics": {"f1": {"value": 0.5}}}}
    assert entries.metrics(result) == {
        "rows": 10,
        **{"alpha": 0.1, "alpha_low": 0.0, "alpha_high": 0.2},
        **{"auc": 0.9, "auc_low": 0.8, "auc_high": 1.0, "auc_observed": 0.7},
        **{"test_rows": 3, "test_f1": 0.5},
    }


def test_a_long_learning_curve_is_thinned_and_keeps_its_end():
    curve = {"step": list(range(1001)), "loss": [1 / (step + 1) for step in range(1001)]}
    points = entries.learning_curve({"curves": {"learning": curve}})
    assert 100 <= len(points) <= entries.CURVE_POINTS
    assert points == sorted(points)
    assert points[-1] == (1000, 1 / 1001)


@pytest.mark.parametrize(
    ("uri", "shown"),
    [
        ("https://ann:hunter2@host/x", "https://***@host/x"),
        ("https://hunter2@host", "https://***@host"),
        ("postgresql+psycopg2://ann:hun@ter2/#@db:5432/x", "postgresql+psycopg2://***@db:5432/x"),
        ("mysql://db/x?user=ann&password=hunter2&ssl=1", "mysql://db/x?user=ann&password=***&ssl=1"),
        ("http://host?access_token=hunter2", "http://host?access_token=***"),
        ("sqlite:////home/ann@work/mlflow.db", "sqlite:////home/ann@work/mlflow.db"),
        ("models:/churn@candidate", "models:/churn@candidate"),
    ],
)
def test_credentials_are_hidden_and_nothing_else_is(uri, shown):
    assert redact(f"at {uri} today") == f"at {shown} today"


def test_a_password_is_hidden_even_where_a_library_quotes_a_piece_of_it():
    assert "hunt" not in redact_known("Port could not be cast: 'hunt'", "http://ann:hunt/er2@host")


@pytest.mark.parametrize(
    ("name", "alias", "key"),
    [("a/b", None, "register"), ("a@b", None, "register"), ("a", "Latest", "alias"), ("a", "v2", "alias")],
)
def test_names_that_the_registry_would_refuse_are_refused_first(name, alias, key):
    check_model_name("churn model 2.1", "champion-eu")
    with pytest.raises(InputError) as caught:
        check_model_name(name, alias)
    assert caught.value.key == f"tracking.{key}"


@pytest.mark.parametrize(
    "uri",
    [
        "mssql+pyodbc:///?odbc_connect=UID%3Dann%3BPWD%3Dhunter2",
        "postgresql://ann:correct hunter2@db/claims",
        "snowflake://db/claims?private_key_passphrase=hunter2",
        "bigquery://project?credentials_base64=hunter2",
    ],
)
def test_a_warehouses_credentials_are_hidden(uri):
    assert "hunter2" not in redact(uri)
