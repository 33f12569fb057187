"""The presenter of a sweep: its leaderboard, and the answers of its best trial."""

from dataclasses import dataclass, field

from corrpipe.report import leaderboard, verdict
from corrpipe.report.formatting import Json
from corrpipe.report.presenter import Aside, Drawing, PageSection, Presenter, Step, Surroundings, Topic
from corrpipe.report.presenters import presenter_of
from corrpipe.report.text_tables import TextTable
from corrpipe.tables.names import counted, shortened

#: The summary quotes this much of a failed trial's error.
ERROR_LENGTH = 100


@dataclass(frozen=True)
class SweepPresenter(Presenter):
    """`result` is the best trial's, and `board` has the candidates, best first, and the failed trials."""

    board: Json = field(default_factory=dict)
    template = "sweep.html"

    @classmethod
    def of(cls, sweep: Json, around: Surroundings | None = None) -> "SweepPresenter":
        return cls(sweep["best"], around or Surroundings(), leaderboard.board_of(sweep))

    @property
    def best(self) -> Presenter:
        return presenter_of(self.result, self.around)

    def topics(self) -> list[Topic]:
        """The winner, any failures, and the best trial's answers without their asides."""
        *answers, basis = self.best.topics()
        found, failed = [Topic("Best", [leaderboard.conclusion(self.board)])], self.board["failed"]
        for first in failed[:1]:
            error = shortened(f"{first['name']}: {first['error']}", ERROR_LENGTH)
            found.append(
                Topic("Failed", [f"{counted(len(failed), 'trial')}{', first' * bool(failed[1:])}: {error}"])
            )
        return [
            *found,
            *(
                Topic(each.heading, [one for one in each.sentences if not isinstance(one, Aside)])
                for each in answers
            ),
            basis,
        ]

    def step(self) -> Step:
        return self.best.step()

    def tables(self) -> list[TextTable]:
        return [leaderboard.ranks_table(self.board, narrow=True)]

    def picture(self) -> Drawing | None:
        return leaderboard.picture(self.board)

    def sections(self) -> list[PageSection]:
        board = self.board
        verdicts = {trial["verdict"] for each in board["candidates"] for trial in each["trials"]}
        others = [
            f"{each.capitalize()}: {verdict.MEANINGS[each]}"
            for each in sorted(verdicts - {self.result["verdict"]})
        ]
        paired = "Gaps are paired, on the same rows, so a gap can be clear where the intervals overlap."
        return [
            PageSection(
                "The leaderboard",
                [board["basis"], *board["notes"]],
                [leaderboard.ranks_table(board)],
                note=paired,
            ),
            PageSection(
                "What each candidate found", others, [leaderboard.findings(board)], note=leaderboard.CAUTION
            ),
            PageSection(
                "The failed trials", [f"{each['name']}: {each['error']}" for each in board["failed"]]
            ),
        ]

    def tags(self) -> dict[str, str]:
        return self.best.tags()
