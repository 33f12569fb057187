"""What the review page shows, and what each of its buttons does."""

import shlex
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from corrpipe.errors import CannotSaveError, InputError, PluginError, Progress
from corrpipe.redaction import redact
from corrpipe.report import status
from corrpipe.report.templating import templates_of
from corrpipe.review.pictures import Picture
from corrpipe.tables.names import counted
from corrpipe.tracking import TrackingError
from corrpipe.web.cells import arrange
from corrpipe.web.figures import before_and_after
from corrpipe.web.stages import Checking, Finished, Waiting

Ready = Checking | Finished
SKIP = "s"
TEMPLATES = templates_of("corrpipe.web", counted=counted, quoted=shlex.quote)
_FORESEEN = (InputError, PluginError, CannotSaveError, TrackingError, OSError)
_ELSEWHERE = (
    "That changed nothing, since the review had moved on in another tab or program. It stands here now."
)


class ReviewPage:
    """One review, which every tab shares. Each action returns a note to show, or an empty one.

    Runs and draws are put on `jobs`, for the main thread, where Ctrl-C ends a run as it does anywhere else.
    A job returns the stage that follows it, and why it failed, if it did.
    """

    def __init__(self, checking: Checking) -> None:
        self.checking = checking
        self.stage: Checking | Waiting | Finished = checking
        self.jobs: SimpleQueue[Callable[[], tuple[Ready, str]]] = SimpleQueue()
        #: Why the last job failed. It is shown until the next job or answer.
        self.failure = ""

    def next_job(self) -> Callable[[], tuple[Ready, str]]:
        """Wait for a job. The wait wakes often, since Ctrl-C cannot always break into a longer one."""
        while True:
            with suppress(Empty):
                return self.jobs.get(timeout=0.2)

    def screen(self, note: str = "") -> str:
        """The HTML of the current stage."""
        stage = self.stage
        if isinstance(stage, Waiting):
            return TEMPLATES.get_template("waiting.html").render(waiting=stage, note=note)
        with self.checking.sheet.held():
            values = {"note": note or self.failure, **self._progress()}
            if isinstance(stage, Checking):
                return TEMPLATES.get_template("checking.html").render(values | self._row())
        return TEMPLATES.get_template("finished.html").render(
            values,
            found=stage,
            figures=before_and_after(stage.before, stage.after),
            unmet=status.unmet(stage.after),
            warnings=status.warnings(stage.after),
            positive=self.checking.choices[0].words,
        )

    def picture(self, row: str, number: int) -> Picture | None:
        """The image that this row of the sheet names in the column of this number."""
        sheet = self.checking.sheet
        if row not in sheet.lines or number >= len(sheet.longest):
            return None
        column = list(sheet.longest)[number]
        return self.checking.pictures.find(column, sheet.cells_of(row).get(column, ""))

    def answer(self, row: str, choice: str) -> str:
        """Save the answer to a row, unless it has one. To send an answer twice is to send it once."""
        sheet = self.checking.sheet
        cells = {SKIP: None, **{each.key: each.cell for each in self.checking.choices}}
        if choice not in cells:
            raise InputError(f"The answers are {', '.join(cells)}.")
        with sheet.held():
            if self.stage is not self.checking or row not in sheet.lines:
                return _ELSEWHERE
            if not sheet.is_open(row):
                return "" if sheet.answer_of(row) == cells[choice] else _ELSEWHERE
            sheet.write(row, cells[choice], skipped=choice == SKIP)
        self.checking.history.append(row)
        self.failure = ""
        return ""

    def undo(self, row: str) -> str:
        """Clear a row's answer or mark, so that it is asked about again."""
        sheet = self.checking.sheet
        with sheet.held():
            if self.stage is not self.checking or row not in sheet.lines:
                return _ELSEWHERE
            sheet.write(row, None)
        return ""

    def finish(self) -> str:
        if not isinstance(self.stage, Checking):
            return ""
        return self._start("Running the pipeline with your answers", self.checking.finish)

    def go_on(self) -> str:
        """Return from the findings to the sheet."""
        if isinstance(self.stage, Finished):
            self.stage, self.failure = self.checking, ""
        return ""

    def another_round(self, rows: str) -> str:
        if not isinstance(stage := self.stage, Finished):
            return _ELSEWHERE
        if not rows.isdecimal():
            raise InputError("Say how many more rows you can check, as a whole number.")
        return self._start("Drawing more rows", lambda _: stage.another_round(int(rows)))

    def second_look(self) -> str:
        if not isinstance(stage := self.stage, Finished):
            return _ELSEWHERE
        return self._start("Drawing the rows for a second look", lambda _: stage.second_look())

    def _start(self, title: str, work: Callable[[Progress], Ready]) -> str:
        before, waiting = self.stage, Waiting(title)
        if not isinstance(before, Waiting):
            self.stage, self.failure = waiting, ""
            self.jobs.put(partial(self._do, partial(work, waiting.steps.append), before))
        return ""

    def _do(self, work: Callable[[], Ready], before: Ready) -> tuple[Ready, str]:
        try:
            stage, failure = work(), ""
        except Exception as error:
            why = str(error) if isinstance(error, _FORESEEN) else "".join(traceback.format_exception(error))
            stage, failure = before, f"That did not work. Your answers are safe. {redact(why)}"
        if isinstance(stage, Checking):
            self.checking = stage
        self.failure, self.stage = failure, stage
        return stage, failure

    def _progress(self) -> dict[str, Any]:
        sheet = self.checking.sheet
        done = [key for key in sheet.lines if not sheet.is_open(key)]
        answered = sum(sheet.answer_of(key) is not None for key in done)
        return {"name": sheet.path.name, "total": len(sheet.lines), "done": len(done), "answered": answered}

    def _row(self) -> dict[str, Any]:
        """The first open row, if one is left, and the row that an undo would open again."""
        checking, sheet = self.checking, self.checking.sheet
        keys = list(sheet.lines)
        at = next((at for at, key in enumerate(keys) if sheet.is_open(key)), len(keys))
        earlier = reversed([*keys[:at], *checking.history])
        last = next((key for key in earlier if key in sheet.lines and not sheet.is_open(key)), None)
        said = last and sheet.answer_of(last)
        row = keys[at] if at < len(keys) else None
        return {
            "checking": checking,
            "row": row,
            "cells": [] if row is None else arrange(sheet.cells_of(row), sheet.longest, checking.pictures),
            "last": last,
            "said": next((each.words for each in checking.choices if each.cell == said), said),
        }
