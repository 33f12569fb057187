"""The reasons behind a verdict, in plain words."""

import re
from collections.abc import Sequence

from corrpipe.errors import Notice
from corrpipe.inference.plateaus import LEAST_PLATEAU_SHARE, End
from corrpipe.result import MoreChecks, Verdict
from corrpipe.tables.names import listed

CLASS = {"ceiling": "positive", "floor": "negative"}
END = {"ceiling": "highest", "floor": "lowest"}

#: How the reason for a clear end of the scores ends, and that for an end which is not clear.
CAN_BE_READ = "so their noise rate can be read."
OVERLAP = "so wrong labels cannot be told from overlap between the classes."
ALL_GIVEN = "Nothing in the data rules out what was given."
BY_RULE = (
    "The labels are all but perfectly predictable. A label that was made by a rule over these columns, or by "
    "investigating only a model's alerts, would look the same, right or wrong: only checked rows can tell."
)
NO_SCORES = "One column of labels cannot show how often it is wrong."
CHECKED = "Each row had a known chance of being checked, so the sample represents them all."
CIRCULAR = "Only the judged scores were available, and they cannot tell their own mistakes from wrong labels."
GO_BY_THE_TEST = "Go by the figures on the test rows: they are measured against true labels of both classes."
ONE_CLASS = "The test rows do not hold both classes, by label or by truth, so they give no figures."
OUTSIDE_COUNTS = (
    "The counts of right and wrong labels among the checked rows rule out the rates found without them."
)
REFERENCE = "The noise was read from a reference model, trained on the other columns."
#: The test rows of a first review, which need only show the model's figures.
TEST_ROUND = 150
CHECK_TEST_ROWS = f"corrpipe review latest --test --rows {TEST_ROUND} --out test_review.csv"
TEST_NOT_CHECKED = (
    "The checks show that the noise depends on the features, so their rates do not carry over to the test "
    f"rows. To verify the test figures, check some of those too, with `{CHECK_TEST_ROWS}`."
)
_DECLARE = '`verified_at_random=True`, or `"within_label"`'
#: The end of the advice to declare checks a random sample. The usual next step follows it.
IF_NOT_RANDOM = "They then verify the figures. If not:"
IF_RANDOM = (
    f"If the checked rows were picked at random, declare it with {_DECLARE} if they were drawn from each "
    f"label apart. {IF_NOT_RANDOM}"
)
_SELECTED = (
    "The labels look made by an earlier model or rule, whose alerts alone were investigated: {sign}. Cases "
    "of a kind that it misses would never be labelled, and the labels would favour any score that is like "
    "it. Only a random sample of checks can tell. If you know which rows were investigated, leave the other "
    "labels blank, and use the noise model selected."
)
#: The rows of a first review, in all and for each subgroup. The latter leaves some to spare over the 30 that
#: verify a subgroup.
FIRST_ROUND, FIRST_ROUND_EACH = 300, 50
_AUDIT_REVIEW = "Have the rows of `review(rows={rows})` checked, and give that sheet as `verified=`."
OR_GIVE_RATES = " Or give the rates, or ranges for them, if you know them."
_NEXT_BATCH = "Give this result as the `rates_from` of the next batch."
_REVIEW = (
    "draw rows with the classifier's `review(300)`, fill in their `verified` column, and give that sheet "
    "as `verified=`"
)


def plateau(name: str, side: End) -> str:
    """A sentence on whether the floor or the ceiling rests on enough near-certain rows, and if not, why."""
    kind, share = CLASS[name], side.plateau_share
    if side.is_clear:
        return f"About {share:.0%} of the true {kind}s look near-certain, {CAN_BE_READ}"
    if not side.has_signal:
        return f"The features single out no group of rows that is clearly more often {kind} than the rest."
    if share >= LEAST_PLATEAU_SHARE:
        return (
            f"Too few independent rows are near-certain {kind}s to read a noise rate from: "
            f"{side.plateau_rows / side.design_effect:.0f}, where about {side.needed_rows:.0f} are needed."
        )
    return (
        f"{f'Only {share:.0%}' if share > 0.01 else 'Hardly any'} of the true {kind}s look near-certain, "
        f"{OVERLAP}"
    )


def contradiction(name: str, allowed: float, seen: float) -> str:
    return (
        f"The data contradict what was given. It allows at most {allowed:.0%} of any group of rows to be "
        f"labelled {CLASS[name]}, but at least {seen:.0%} of the {END[name]}-scoring rows are."
    )


def impossible(base_rate: float) -> str:
    return (
        f"The data contradict what was given. {base_rate:.1%} of the labels are positive, and with that much "
        "noise there would be no room for one of the true classes."
    )


def wrong_prior(given: float, implied: float) -> str:
    return (
        f"The data contradict the given prior of {given:.1%}. Under this noise model, the nearest share of "
        f"true positives that fits the labels is {implied:.1%}."
    )


def excursion(auc: float) -> str:
    return (
        f"The data contradict this much noise: undoing it would put the AUC at {auc:.2f}, above 1. The rates "
        "are too high, the noise model is the wrong one, or the noise depends on the features."
    )


def more_noise_than_given(name: str, limit: float, seen: float) -> Notice:
    return Notice(
        "more_noise_than_given",
        f"Only {seen:.0%} of the clearest {CLASS[name]}s are labelled so, where the noise model expects "
        f"{limit:.0%}. Either the classes overlap evenly there, or there is more noise than it allows.",
    )


def not_sampled(rows: int, among: str | None) -> str:
    return f"None of the other {rows:,} rows was in the sample, so the prior is that of the {among} alone."


def cut_off(along: str) -> Notice:
    sign = f"the share of positive labels falls to 0 in one step along {along}"
    return Notice("selected_labels", _SELECTED.format(sign=sign))


def all_labelled(lone_columns: Sequence[str]) -> Notice:
    why = (
        f"{listed(lone_columns)} alone all but decides the label"
        if lone_columns
        else "yet the noise model says that positives go unlabelled"
    )
    sign = f"nearly all the clearest positives are labelled, and {why}"
    return Notice("selected_labels", _SELECTED.format(sign=sign))


def too_few_sampled(sampled: int, needed: int) -> Notice:
    return Notice(
        "not_a_random_sample",
        f"{sampled} of the checked rows are a random sample, and {needed} are needed to verify the figures. "
        "Rows picked in any other way only correct their own labels.",
    )


def part_truth(blanks: int, rows: int) -> str:
    """Why a truth column that only some test rows have does not verify their figures."""
    return (
        f"The test rows' labels are all of one class, and {blanks:,} of the {rows:,} have no truth. The "
        "figures are those of the others, which may differ from them. If those are a random sample, declare "
        "them so in data.verified."
    )


def next_step(verdict: Verdict, can_be_checked: bool, contradicted: bool) -> str:
    """What the user should do next, given the verdict."""
    if not can_be_checked:
        return "Measure the model on known rows of both classes: give them as data.test, with data.truth."
    if verdict == "verified":
        caution = " The noise model does not hold, so do not reuse these rates on other data." * contradicted
        return f"To narrow the intervals, check another round of rows, and list both sheets.{caution}"
    if verdict == "uncertain":
        return f"Have some rows checked: {_REVIEW}.{OR_GIVE_RATES}"
    return f"To confirm these figures, {_REVIEW}."


def audit_step(verdict: Verdict, more: MoreChecks | None, subgroups: int) -> str:
    """What to do after a run with no model: the one review to draw, if any would help.

    `subgroups` is the most that a column has, each of which needs checks of its own.
    """
    rows = more and (more.to_settle or more.to_halve)
    if verdict != "verified":
        rows = max(FIRST_ROUND, FIRST_ROUND_EACH * subgroups)
    return _AUDIT_REVIEW.format(rows=rows) if rows else _NEXT_BATCH


def for_a_run(step: str, run: str, sheet: str = "review.csv") -> str:
    """The text of `next_step` with the command line in place of the Python call.

    `run` names the tracked run, and `sheet` the file that the next review should write.
    """
    step = step.replace(_NEXT_BATCH, f"Audit the next batch with `--rates-from {run.split()[0]}`")
    if found := re.search(re.escape(_AUDIT_REVIEW).replace(r"\{rows\}", r"(\d+)"), step):
        step = step.replace(found[0], f"`corrpipe review latest --rows {found[1]} --out {sheet}`")
        step = step.replace(
            _DECLARE, "`--random` (in data.verified, `random: true`), or `--random within_label`"
        )
    step = step.replace(_DECLARE, "`random: true` in data.verified, or `random: within_label`")
    return step.replace("corrpipe review latest ", f"corrpipe review {run} ").replace(
        _REVIEW,
        f"run `corrpipe review {run} --rows 300 --out {sheet}`, with --web to answer in the browser, "
        "and give that sheet as data.verified",
    )
