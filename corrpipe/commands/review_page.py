"""What the review page asks about a run's rows, and how it runs the pipeline again with the answers."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import Any

from corrpipe.commands.review import kept_sets, pictures_of, shown_rows, with_sheets, write_review
from corrpipe.commands.run import run_plan
from corrpipe.data.preparing import DRAWN, open_sheets
from corrpipe.errors import InputError, Progress
from corrpipe.redaction import HIDDEN, redact_values
from corrpipe.review.drawing import Pick
from corrpipe.review.looks import overturned
from corrpipe.review.pictures import SHORT
from corrpipe.review.planned import planned_width
from corrpipe.review.pool import Pool
from corrpipe.review.routing import LABELLED, TEST
from corrpipe.runs.outputs import REPORT, RESULT, pool_file
from corrpipe.runs.stored import settings_of, stored_source
from corrpipe.spec.document import dump_value
from corrpipe.spec.plan import flatten, make_plan
from corrpipe.spec.settings import DEFAULT_FILE, FRAME, Settings, load_settings
from corrpipe.tables.labels.classes import stored_vocabulary
from corrpipe.tables.labels.vocabulary import Vocabulary
from corrpipe.tables.names import shortened
from corrpipe.tables.values.cells import spell
from corrpipe.tracking import Store
from corrpipe.tracking.finding import FoundRun
from corrpipe.web.sheet import SUFFIXES, SheetFile
from corrpipe.web.stages import Button, Checking, Finished, WrongLabel

#: The size that the page offers for another round, if the review began with a second look.
USUAL_ROUND = 100


@dataclass(frozen=True)
class Review:
    """The checking of the sheet `out`, which is drawn from `run` as the other fields say, unless it exists.

    `file` is the project's pipeline file, which may hold passwords that the run did not store.
    `round_size` is the number of rows that the page offers for another round, once a round has set it.
    """

    store: Store
    run: FoundRun
    out: Path
    rows: int | None
    pick: Pick = "informative"
    test: bool = False
    again: Sequence[Path] = ()
    file: Path | None = None
    round_size: int | None = None

    @cached_property
    def source(self) -> dict[str, Any]:
        return stored_source(self.run)

    @cached_property
    def settings(self) -> Settings:
        """The run's settings, with this review's sheets added to its own."""
        return with_sheets(settings_of(self.source, self.store.project), [*self.again, self.out])

    @cached_property
    def vocabulary(self) -> Vocabulary:
        if "vocabulary" not in self.source:
            raise InputError("That run was made by an older corrpipe. Repeat it, and review the new one.")
        return stored_vocabulary(self.source["vocabulary"])

    @property
    def choices(self) -> list[Button]:
        """An answer for each label. Of two, the positive comes first."""
        words, answers = self.vocabulary.words, self.vocabulary.answers
        return [Button(key, words[at], str(answers[at])) for key, at in self.vocabulary.shortcuts.items()]

    @property
    def is_drawn(self) -> bool:
        return self.out.is_file() and self.out.stat().st_size > 0

    def begin(self) -> Checking:
        """Draw the sheet unless it exists, and open it."""
        if self.out.suffix.lower() not in SUFFIXES:
            raise InputError(
                f"--web keeps the answers in a {' or '.join(SUFFIXES)} file. Choose another --out."
            )
        choices = self.choices
        if not self.is_drawn:
            write_review(self.run.id, self.rows, self.out, self.pick, self.store, self.test, self.again)
        sheet = self._opened(self.out)
        tickets, sets = [line.ticket for line in sheet.lines.values()], self._sets_of(sheet)
        if not sets:
            raise InputError(
                f"{self.out} was not drawn from the table of run {self.run.id}. To go on with it, name the "
                "run that it was drawn from. For a new sheet, choose another --out."
            )
        main = TEST if sets == {TEST} else LABELLED
        pool = Pool.load(self.run.folder / pool_file(main))
        planned = planned_width(pool, tickets, choices[0].words, main == TEST)
        size = len(tickets) if tickets[0].inclusion or not self.again else self.round_size or self.rows
        review = replace(self, round_size=size, test=main == TEST)
        labels = self.settings.config.data.labels
        is_plain = self.source["reading"]["label_kind"] in ("binary", "positive_unlabelled")
        label = labels[0] if labels and is_plain else None
        return Checking(
            sheet, label, choices, pictures_of(self.settings, sheet.shown.columns), planned, review.finish
        )

    def finish(self, progress: Progress) -> Finished:
        """Run the pipeline again with all its sheets."""
        reading, data = self.source["reading"], self.settings.config.data
        listed = self.settings.values["data"]["verified"]
        setting = dump_value(listed[0] if len(listed) == 1 else listed)
        if data.paths == [FRAME]:
            raise InputError(
                f"The table came from Python, so run it again there, with data.verified: {setting}"
            )
        before = json.loads((self.run.folder / RESULT).read_bytes())
        scores, models = tuple(reading["scores"]), tuple(reading.get("models", ()))
        plan = make_plan(self._with_passwords(), scores, before["params"].get("threshold"), models)
        outcome = run_plan(plan, None, progress)
        progress("Listing the wrong labels")
        later = replace(self, store=plan.settings.store(), again=())
        later = replace(later, run=later.store.find.run(str(outcome.result.run_id)))
        sheets = [self.settings.path(each.path) for each in data.verified if each.path]
        return Finished(
            before=before,
            after=outcome.result.to_dict(),
            wrong=list(later._wrong_labels()),
            report=later.run.folder / REPORT,
            setting=setting,
            registered=outcome.registered,
            round_size=self.round_size or USUAL_ROUND,
            another_round=lambda rows: replace(later, out=later._next_file("round"), rows=rows).begin(),
            second_look=lambda: later._second_look(sheets),
        )

    def _second_look(self, sheets: Sequence[Path]) -> Checking:
        return replace(self, out=self._next_file("again"), again=sheets, rows=None).begin()

    def _opened(self, path: Path) -> SheetFile:
        return SheetFile(path, self.store.journal.folder / "review.lock")

    def _sets_of(self, sheet: SheetFile) -> set[str]:
        """The run's sets of rows from which the sheet was drawn."""
        tables = tuple({line.ticket.table for line in sheet.lines.values()})
        return {
            name for name, each in kept_sets(self.source).items() if each["fingerprint"].startswith(tables)
        }

    def _next_file(self, kind: str) -> Path:
        """The next sheet of this kind beside `out`, as in review-round2.csv. It may have been begun."""
        stem = re.sub(r"-(round|again)\d+$", "", self.out.stem)
        used = {path.resolve() for path in self.settings.inputs}

        def is_free(path: Path) -> bool:
            with suppress(InputError):
                return path.resolve() not in used and (
                    not path.exists() or bool(self._sets_of(self._opened(path)))
                )
            return False

        first = 2 if kind == "round" else 1
        return next(
            filter(is_free, (self.out.with_stem(f"{stem}-{kind}{number}") for number in count(first)))
        )

    def _with_passwords(self) -> Settings:
        """The settings, with the passwords that the run left out of its addresses put back."""
        given: dict[str, Any] = {}
        with suppress(InputError):
            given |= flatten(load_settings(self.file or self.store.project / DEFAULT_FILE).values)
        given["tracking.uri"] = self.store.connection.uri
        stored = {key: value for key, value in flatten(self.settings.values) if _lacks_password(value)}
        for key, value in stored.items():
            if redact_values(given.get(key)) != value:
                raise InputError(
                    f"The run did not store the password in {key}. Start the page again with --project and "
                    "the pipeline file that has it."
                )
        return self.settings.amended({key: given[key] for key in stored})

    def _wrong_labels(self) -> Iterator[WrongLabel]:
        """The rows whose answers on the sheets differ from their labels."""
        shown, _ = shown_rows(None, self.settings, self.source, self.run.id)
        identities = {name: each.identity for name, each in shown.items()}
        sheets = open_sheets(self.settings, identities[LABELLED], self.vocabulary)
        words = self.vocabulary.words
        for name, at, label, answer in overturned(sheets, identities, self.settings.folder / DRAWN):
            identity, features = shown[name].identity, shown[name].features
            cells = [] if features is None else [each for each in features.iloc[at] if isinstance(each, str)]
            text = max(cells, key=len, default="")
            row = identity.rows[at] if identity.ids is None else identity.ids.iloc[at]
            yield WrongLabel(
                spell(row),
                shortened(text, 2 * SHORT) if " " in text else "",
                words[label],
                words[answer],
            )


def _lacks_password(value: Any) -> bool:
    return "://" in str(value) and HIDDEN in str(value)
