"""The noise model for outcomes that are known only where a row was investigated."""

from functools import cached_property

from corrpipe.contracts import Evidence, NoiseModel, Traits


class Selected(NoiseModel):
    """Labels are true where a row was investigated, and blank elsewhere.

    `chance` is the column of each investigated row's inclusion probability, as `predict --explore` writes it.
    """

    label_kind = "selected"

    def __init__(self, chance: str | None = None) -> None:
        self.chance = chance

    @cached_property
    def traits(self) -> Traits:
        return Traits({}, wrong_positives=False, hidden_positives=False)

    def mixture(self, evidence: Evidence) -> tuple[float, float]:
        return 0.0, 0.0
