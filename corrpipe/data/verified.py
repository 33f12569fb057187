"""`data.verified`: opening the sheets that a pipeline lists."""

from corrpipe.data.sources import blaming, existing
from corrpipe.review.files import open_sheet
from corrpipe.review.identity import Identity
from corrpipe.review.sheets import Sheet
from corrpipe.spec.settings import Settings
from corrpipe.tables.labels.vocabulary import Vocabulary


def open_sheets(settings: Settings, identity: Identity, vocabulary: Vocabulary) -> list[Sheet]:
    sheets = []
    for number, entry in enumerate(settings.config.data.verified):
        with blaming(key := f"data.verified.{number}"):
            path = existing(settings, entry.path)
            sheets.append(open_sheet(path, entry.path, entry.random, identity, vocabulary, key))
    return sheets
