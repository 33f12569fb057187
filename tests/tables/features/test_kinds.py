"""Columns of measurements with a unit, and of words in several cases."""

import numpy as np
import pandas as pd
import pytest

from corrpipe.tables.features.encoder import Encoder
from tests.tables.support import kinds_of


def fitted(cells):
    frame = pd.DataFrame({"a": cells})
    encoder = Encoder.fit(frame)
    return encoder, encoder.transform(frame).values[:, 0], [notice.code for notice in encoder.notices]


@pytest.mark.parametrize(
    ("cells", "values", "notes"),
    [
        (["70 kg", "8.5KG", "-3\u00a0kgs.", "n/a", None], [70, 8.5, -3, np.nan, np.nan], []),
        (["1 year", "2 years"], [1, 2], []),
        (["21,5 °C", "7°C"], [21.5, 7], []),
        (["55 m²", "1 200 m2"], [55, 1200], []),
        (["1e3 mg/dL", "5 mg/dl"], [1000, 5], []),
        (["$12/hr", "$9.50/hr"], [12, 9.5], []),
        (['15"', '13.5"'], [15, 13.5], []),
        (["70 kg", "72"], [70, 72], ["assumed_unit"]),
        (["70 kg", "72 kg"] * 15 + ["154 lb"], [70, 72] * 15 + [np.nan], ["stray_values"]),
    ],
)
def test_a_column_with_one_unit_holds_numbers(cells, values, notes):
    encoder, found, codes = fitted(cells)
    np.testing.assert_array_equal(found, values)
    assert (kinds_of(encoder), codes) == ({"a": "number"}, notes)


@pytest.mark.parametrize("cells", [["70 kg", "70 lb"], ["5 m", "5 ms"], ["5 mW", "5 MW"], ["12k", "900"]])
def test_mixed_units_are_named_and_not_merged(cells):
    encoder, _, codes = fitted(cells)
    assert (kinds_of(encoder), codes) == ({"a": "category"}, ["mixed_units"])


@pytest.mark.parametrize(
    "cells",
    [
        ["12A", "12B", "3C"],
        ["1st", "2nd", "4th"],
        ["007x", "010x"],
        ["18-25 years", "26-35 years"],
        [f"{years} years" for years in range(10)] + ["10+ years"] * 5,
    ],
)
def test_codes_and_ranges_stay_categories(cells):
    encoder, _, codes = fitted(cells)
    assert (kinds_of(encoder), codes) == ({"a": "category"}, [])


def test_a_saved_model_reads_its_own_unit_and_bare_numbers_alone(predict):
    found = predict("w;n\n70,5 kg;1\n80 kg;2\n", "w;n\n1,250 KG;1\n65;1\n154 lb;1\n")
    np.testing.assert_array_equal(found[:, 0], [1.25, 65, np.nan])


def test_a_declared_number_takes_its_main_unit(predict):
    table = "w,n\n70 kg,1\n80 kg,2\n154 lb,3\n"
    np.testing.assert_array_equal(predict(table, table, types={"w": "number"})[:, 0], [70, 80, np.nan])


@pytest.mark.parametrize(
    "cells",
    [
        ["Paris", "PARIS", "paris"],
        ["Straße", "STRASSE"],
        ["iPhone 12", "IPHONE 12"],
        ["usa", "USA"],
        ["No", "NO"],
    ],
)
def test_a_word_is_one_category_in_any_case(cells):
    _, found, codes = fitted([*cells, "Lyon"])
    assert (found.tolist(), codes) == ([0] * len(cells) + [1], ["letter_case"])


@pytest.mark.parametrize("cells", [["AA", "Aa", "aa"], ["AaBb", "AABB"], ["Aaa", "AAA"], ["a1B", "A1b"]])
def test_short_codes_stay_apart(cells):
    _, found, codes = fitted(cells)
    assert (len(set(found)), codes) == (len(cells), [])


@pytest.mark.parametrize(("setting", "levels"), [(None, [2, 3]), ("merge", [2, 2]), ("keep", [3, 3])])
def test_a_setting_overrides_either(predict, setting, levels):
    table = "town,gene\nParis,AA\nPARIS,Aa\nLyon,BB\n"
    assert [len(set(column)) for column in predict(table, table, letter_case=setting).T] == levels
