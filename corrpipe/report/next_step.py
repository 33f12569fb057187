"""The one thing to do after a run, with a command that runs as it is printed."""

import re

from corrpipe.inference.messages import IF_NOT_RANDOM, TEST_ROUND
from corrpipe.report import status
from corrpipe.report.figures import is_verified, on_test_rows
from corrpipe.report.formatting import Json
from corrpipe.report.presenter import Step, Surroundings
from corrpipe.tables.names import counted

_WEB = "(add --web to do that in a browser)"


def next_step(result: Json, around: Surroundings, why_more: str = "") -> Step:
    """Check rows until the figures are verified; then correct the labels, or use the model.

    `why_more` is a sentence on what more checks would gain, for a verified result that advises them. A result
    from Python has no run, and keeps its own advice.
    """
    if not result["run_id"]:
        return Step(result["next_step"])
    step = _step(result, around, why_more)
    declare, is_undeclared, _ = result["next_step"].replace("`", "").partition(IF_NOT_RANDOM)
    if is_undeclared:
        return Step(f"{declare}If not, {step.words[:1].lower()}{step.words[1:]}", step.command)
    return step


def _step(result: Json, around: Surroundings, why_more: str) -> Step:
    run, test = result["run_id"][:8] + around.options, on_test_rows(result)
    if asked := re.search(r"`corrpipe review .* --rows (\d+) --out ", result["next_step"]):
        aim = "find out" if result["verdict"] == "uncertain" else "confirm it"
        words = f"To {aim}, check {int(asked[1]):,} rows"
        if is_verified(result) and why_more:
            words = f"{why_more} Check them"
        return Step(f"{words} {_WEB}:", f"corrpipe review {run} --rows {asked[1]} --out {around.sheet}")
    if is_verified(result) and test and test.verdict != "verified":
        command = f"corrpipe review {run} --test --rows {TEST_ROUND} --out test_{around.sheet}"
        return Step(f"To verify the test figures, check {TEST_ROUND} test rows:", command)
    if not is_verified(result) and not (test and test.verdict == "verified"):
        return Step(result["next_step"].rpartition(IF_NOT_RANDOM)[2].replace("`", "").strip())
    if around.corrections:
        words = f"To write the table with {counted(around.corrections, 'label')} changed:"
        return Step(words, f"corrpipe clean {run} --out clean.csv")
    return use_the_model(
        result, around, "To score rows, with a new table in place of this one:", "scores.csv"
    )


def use_the_model(result: Json, around: Surroundings, words: str, out: str) -> Step:
    """Score the run's table into `out`, which may end with more options.

    With no such file, no model, or one that failed a requirement, the step is to look at the run.
    """
    if status.unmet(result) or not (result["model_uri"] and around.table):
        return Step("To see this run beside the others:", f"corrpipe ui{around.options}")
    return Step(words, predict(result["run_id"][:8], around, out))


def predict(model: str, around: Surroundings, out: str) -> str:
    """The command that scores the table. It finds a model in the project, whichever store tracks it."""
    project = around.options.partition(" --tracking-uri ")[0]
    return f"corrpipe predict {model} {around.table}{project} --out {out}"
