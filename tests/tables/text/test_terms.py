import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from corrpipe.tables.text.copies import text_groups
from corrpipe.tables.text.ngrams import Ngrams
from corrpipe.tables.text.tokens import MOST_CHARACTERS, texts_of, tokens
from tests.texts import make_texts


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
    cells = pd.Series([" a ", None, 7, np.nan, "é" * 50_000], dtype=object)
    assert texts_of(cells) == ["a", "", "7", "", "é" * MOST_CHARACTERS]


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
