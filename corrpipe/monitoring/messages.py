"""What a batch's figures assume, why they are uncertain, and what to do next, in plain words."""

from collections.abc import Sequence

from corrpipe.errors import Notice
from corrpipe.monitoring.labels import Contradiction
from corrpipe.tables.names import listed

SHARES_MOVED = (
    "Positives and negatives each look as they did in training, and only their shares have changed."
)
EITHER = "Either only the shares of the classes have changed, or each score still means what it did."
BY_LABELS = "The labels err as they did in training, whatever else has changed."
SCORES_OR_LABELS = "Either the scores still mean what they did, or the labels still err as they did."
AND_LABELS = "The labels err as they did then."

FITS = "The scores and the columns fit a mixture of the two classes of training."
LABELS_AGREE = "The labels so far do not contradict the scores."
UNSEEN_KIND = "A new kind of positive that scores like a negative would not show."
SCORES_MISFIT = "The scores fit no mixture of the two classes of training."
NEW_CLUSTER = "Rows in the tail of a column are new to the model, and the ranges allow for any truth there."
MODEL_UNCERTAIN = "The model's own noise rates were uncertain, and the ranges allow for that."
RATES_STAY = "The noise of training depended on the features, so the labels only test the figures."
EARLIER_MODEL = Notice(
    "earlier_model",
    "This model was saved without the scores of its training rows, so the figures are only rough ranges, and "
    "no label is used. Train it again for intervals, a test of the assumption, and young labels.",
)
NO_RATES = (
    "The noise model {name} has no rates for one column of labels on a new batch. Monitor it without labels."
)
CLASSES = (
    "Only a model of a yes/no label can be monitored, and this one has more classes. Use predict, which "
    "gives each row's class and warns of columns that have moved."
)

CONFIRM = "Monitor the batch again as its labels come in, or check a random sample of its rows."
CARRY_ON = "Monitor the next batch. Only a random sample of checks can verify these figures."
CHECK = "Check a random sample of this batch's rows, and train again with them."
CHECK_MODEL = "Have some of the training rows checked, with `corrpipe review`, and train again."
RULE_OUT_A_FAULT = "Rule out a fault in the columns that are warned of, since the ranges allow for none."
TRAIN_AGAIN = "Train the model again with this release."
LOOK_AT_LABELS = "Look at the rows where label and prediction differ. If the labels are right, train again."


def columns_misfit(names: Sequence[str]) -> str:
    return f"No change in the share of positives explains the move in {listed(names, 3)}."


def contradicted(found: Contradiction) -> Notice:
    """A warning that gives both counts, and their likeliest causes."""
    causes = {
        (False, True): "There may be a new kind of positive, which the model misses",
        (True, False): "The model may flag a new kind of negative, or the labels come later than they did",
    }
    cause = causes.get((found.among_flagged, found.seen > found.expected), "The labels may err otherwise now")
    return Notice(
        "labels_contradict_model",
        f"{found.seen:,.0f} of the rows predicted {'positive' if found.among_flagged else 'negative'} are "
        f"labelled positive, where the scores would give about {found.expected:,.0f}. {cause}.",
    )


def unknown_sources(names: Sequence[str]) -> Notice:
    return Notice(
        "unknown_sources", f"Training had no labels from {listed(names, 5)}, so theirs are not used."
    )


def aged(day: str, is_given: bool) -> str:
    return f"Ages are counted to {day}" + (
        "." if is_given else ", the batch's last date. If later, give as_of."
    )
