import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from corrpipe.tables.text.copies import overlap_notices, text_units
from corrpipe.tables.text.ngrams import Ngrams
from corrpipe.tables.text.tokens import MOST_CHARACTERS, texts_of, tokens
from tests.texts import make_texts


def text_groups(texts):
    return text_units({"body": texts}, None)[0]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Don’t STOP, ｏｋ?", ["don't", "stop", ",", "ok", "?"]),
        ("यह किताब अच्छी है।", ["यह", "किताब", "अच्छी", "है", "।"]),
        ("很好👍", ["很", "好", "👍"]),
    ],
)
def test_words_in_any_script(text, expected):
    assert tokens(text) == expected


def test_cells_of_any_kind_are_texts():
    cells = pd.Series([" a ", None, 7, "\ud83d", np.nan, "é" * 50_000], dtype=object)
    assert texts_of(cells) == ["a", "", "7", "?", "", "é" * MOST_CHARACTERS]


def test_cutting_each_word_once_gives_scikit_learns_character_ngrams():
    texts = make_texts(60).body.tolist()
    ngrams = Ngrams.fit(texts)
    plain = TfidfVectorizer(
        analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, vocabulary=ngrams.fragments
    )
    ours = ngrams.transform(texts)[:, len(ngrams.words) :]
    np.testing.assert_allclose(ours.toarray(), plain.fit_transform(texts).toarray(), atol=1e-6)


def test_nothing_is_kept_of_one_text_alone_however_often_it_repeats():
    ngrams = Ngrams.fit(["call zyxw now"] * 5 + ["call me now"])
    assert (ngrams.words, [each for each in ngrams.fragments if "z" in each]) == (["call", "now"], [])


def test_near_identical_texts_share_a_group_and_others_do_not():
    texts = make_texts(300).body.tolist()
    variants = [
        texts[0].upper() + "!!",
        f"{texts[1]} thanks",
        f"ticket 41 {texts[2]}",
        f"ticket 977 {texts[2]}",
    ]
    keys = text_groups([*texts, *variants, "", ""])
    assert keys[300:304].tolist() == keys[[0, 1, 2, 2]].tolist()
    assert len(set(keys)) == 302


def test_a_template_is_not_one_huge_group_but_its_exact_copies_stay_together():
    keys = text_groups([f"order {number % 400} has not arrived at my address" for number in range(800)])
    assert (keys[:400] == keys[400:]).all()
    assert len(set(keys)) == 400


def test_a_repeat_in_one_column_is_enough():
    bodies = make_texts(100).body.tolist() * 4
    units, notices = text_units({"subject": make_texts(400, seed=1).body.tolist(), "body": bodies}, None)
    assert ((units.reshape(4, 100) == units[:100]).all(), notices) == (True, [])


def test_a_common_text_does_not_tie_all_groups_into_one_and_is_told_of():
    texts = ["thanks" if at % 5 == 0 else text for at, text in enumerate(make_texts(600).body)]
    units, (notice,) = text_units({"body": texts}, np.arange(600) // 10)
    assert (len(set(units)) > 50, notice.code) == (True, "repeated_texts")


def test_held_out_rows_that_repeat_training_texts_are_told_of():
    train, fresh = ({"body": make_texts(200, seed).body.tolist()} for seed in (0, 1))
    assert overlap_notices(train, fresh) == []
    (notice,) = overlap_notices(train, {"body": [f"{text} !" for text in train["body"][:50]]})
    assert notice.message.startswith("100% of the rows")
