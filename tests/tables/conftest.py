import numpy as np
import pytest

from corrpipe.tables.features.encoder import Encoder
from corrpipe.tables.options import ReadOptions
from corrpipe.tables.reading.reader import read_batches, read_table


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file, and returns its path."""

    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return save


@pytest.fixture
def read(saved):
    """Reads a file with this content, under these `data.read` settings."""
    return lambda content, **options: read_table(saved(content), ReadOptions(**options))


@pytest.fixture
def predict(saved):
    """Fits an encoder on one file's content and encodes another's, as `run` and `predict` do."""

    def encode(training, later, **options):
        table = read_table(saved(training, "train.csv"), ReadOptions(**options))
        encoder = Encoder.from_dict(Encoder.fit(table.frame).to_dict())
        batches = read_batches(saved(later, "later.csv"), usual=ReadOptions(**table.assumed))
        return np.vstack([encoder.transform(batch.frame).values for batch in batches])

    return encode
