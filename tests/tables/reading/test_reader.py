"""Laws of the reader, on generated tables."""

import csv
import datetime
import gzip
import io

import numpy as np
import pandas as pd
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from corrpipe.errors import InputError
from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.reading.reader import read_table
from corrpipe.tables.writing import write_table

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=35, suppress_health_check=list(HealthCheck)
)
WORDS = ["red", "dark blue", "a,b", "x;y", 'say "hi"', "crème", "two\nlines"]
ROWS = st.lists(
    st.tuples(
        st.integers(-(10**9), 10**9),
        st.dates(datetime.date(1970, 1, 1), datetime.date(2060, 1, 1)),
        st.sampled_from(WORDS),
    ),
    min_size=1,
    max_size=12,
)


@seeded
@given(
    rows=ROWS,
    separator=st.sampled_from(",;\t|"),
    marks=st.sampled_from([("", "."), (",", "."), ("", ","), (".", ","), (" ", ",")]),
    dates=st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from(["", "Sales report\n\n", "Sales, by day\n"]),
    pack=st.sampled_from([bytes, gzip.compress]),
)
def test_a_table_is_read_rightly_or_its_doubt_is_raised(
    read, rows, separator, marks, dates, encoding, ending, quoting, title, pack
):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=ending, quoting=quoting)
    writer.writerow(["amount", "day", "word"])
    for cents, day, word in rows:
        amount = f"{cents / 100:,.2f}".translate({ord(","): marks[0], ord("."): marks[1]})
        writer.writerow([amount, day.strftime(dates), word])
    frame = read(pack((title + text.getvalue()).encode(encoding))).frame
    cents, days, words = map(list, zip(*rows, strict=True))
    assert frame["amount"].tolist() == [cent / 100 for cent in cents]
    assert frame["word"].tolist() == words
    if "/" in dates and all(day.day <= 12 for day in days) and any(day.day != day.month for day in days):
        assert frame["day"].tolist() == [day.strftime(dates) for day in days]
    else:
        assert frame["day"].dt.date.tolist() == days


@seeded
@given(
    texts=st.lists(
        st.text("'=+-@ ,;\"\n0a.é", min_size=1).map(str.strip).filter(bool), min_size=1, max_size=8
    ),
    suffix=st.sampled_from(["csv", "tsv", "xlsx"]),
)
def test_any_id_survives_writing_and_reading(tmp_path, texts, suffix):
    write_table(pd.DataFrame({"row": range(len(texts)), "id": texts}), path := tmp_path / f"out.{suffix}")
    assert read_table(path, text_columns=["id"]).frame["id"].tolist() == texts


@settings(seeded, max_examples=150)
@given(content=st.binary(max_size=40) | st.text(',;\t"\n\r a1.-/#{}[]:%é\0', max_size=60).map(str.encode))
def test_any_bytes_give_finite_features_or_an_input_error(read, content):
    try:
        frame = read(content).frame
        values = Encoder.fit(frame).transform(frame).values
    except InputError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert len(values) == len(frame)
        assert not np.isinf(values).any()


@seeded
@given(
    training=st.lists(st.sampled_from(["1", "1.0", "007", "NA", "EU", "true", "2.5", "", "x"]), min_size=2),
    later=st.lists(
        st.sampled_from([1, 1.0, 7, "007", "NA", True, "TRUE", 2.5, None, "new"]), min_size=1, max_size=6
    ),
)
def test_a_row_is_encoded_alone_as_in_any_batch(training, later):
    encoder = Encoder.fit(np.array(training, dtype=object)[:, None])
    alone = [encoder.transform(pd.DataFrame({"x0": [cell]})).values[0] for cell in later]
    np.testing.assert_array_equal(alone, encoder.transform(pd.DataFrame({"x0": later}, dtype=object)).values)
