"""Opening the pickled classifiers of releases that kept each fitted part as an attribute of its own."""

from typing import Any

from corrpipe.learning.estimator_outputs import YesNoOutputs
from corrpipe.learning.reviewing import Reviewable, Showing
from corrpipe.review.routing import LABELLED, UNLABELLED


def with_records(state: dict[str, Any]) -> dict[str, Any]:
    """A fitted classifier's attributes, with those parts gathered into today's records."""
    state = dict(state)
    pools, identities = {LABELLED: state.pop("_pool")}, {LABELLED: state.pop("_identity")}
    if unlabelled := state.pop("_unlabelled", None):
        pools[UNLABELLED], identities[UNLABELLED] = unlabelled
    vocabulary, showing = state.pop("_vocabulary", None), state.pop("_showing", Showing())
    table = Reviewable(pools, identities, vocabulary, len(state["suspicion_"]), state.pop("_seed"), showing)
    noise, positive_first = state.pop("_noise"), state.pop("_positive_first", False)
    outputs = YesNoOutputs(noise, state["result_"].noise_name, state.pop("_positive"), positive_first)
    return state | {"_table": table, "_outputs": outputs, "_has_votes": noise.label_kind == "votes"}
