"""The model of votes among classes: a confusion matrix for each labeller.

The plain fit stands if the labellers show no sign of erring together, and the rows have enough votes to fix
the confusion matrices. Otherwise, and for rules, the votes are fitted with caution.
"""

from dataclasses import dataclass, replace
from typing import cast

from scipy import sparse

from corrpipe.classes.votes.independence import Independence
from corrpipe.classes.votes.latent import ClassLatent, ClassProblem
from corrpipe.classes.votes.panel import ClassPanel
from corrpipe.contracts import Floats
from corrpipe.rows import Rows
from corrpipe.tables.labels.class_votes import ClassVotes


@dataclass(frozen=True, eq=False)
class ClassCrowd:
    """Each labeller's confusion matrix. Rules are not tested, and so leave `independence` None."""

    panel: ClassPanel
    fit: ClassLatent
    independence: Independence | None

    @classmethod
    def of(cls, rows: Rows, margins: Floats) -> "ClassCrowd":
        problem, independence = ClassProblem(votes_of(rows).counted, margins), None
        panel = ClassPanel.of(problem.votes)
        if not panel.rules.any():
            fit = problem.solve()
            independence = Independence.of(problem, fit)
            if not (plain := cls(panel, fit, independence)).is_cautious:
                return plain
        return cls(panel, replace(problem, panel=panel).solve(), independence)

    @property
    def is_cautious(self) -> bool:
        found = self.independence
        return found is None or found.finding is not None or not found.is_identified

    def problem(self, rows: Rows, margins: Floats) -> ClassProblem:
        """Any rows with votes by the same labellers, or with none, to be read as the fitted rows were."""
        labellers, count = len(self.panel.weights), len(self.fit.bias)
        none = ClassVotes(sparse.csr_matrix((len(rows), labellers)), ("",) * labellers, count=count)
        votes = none if rows.votes is None else votes_of(rows).counted
        return ClassProblem(votes, margins, self.panel if self.is_cautious else None)


def votes_of(rows: Rows) -> ClassVotes:
    """The votes of rows whose label has classes."""
    return cast(ClassVotes, rows.votes)
