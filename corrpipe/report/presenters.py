"""The choice of a presenter for a result. No other module of the report tells the kinds apart."""

from corrpipe.report.audit_presenter import AuditPresenter
from corrpipe.report.batch.presenter import BatchPresenter
from corrpipe.report.classes.presenter import ClassPresenter
from corrpipe.report.figures import has_model
from corrpipe.report.formatting import Json
from corrpipe.report.presenter import Presenter, Surroundings
from corrpipe.report.run_presenter import RunPresenter
from corrpipe.report.selected_presenter import SelectedPresenter

#: By the field that only results of that kind have.
_KINDS: dict[str, type[Presenter]] = {
    "batch": BatchPresenter,
    "classes": ClassPresenter,
    "investigated": SelectedPresenter,
}


def presenter_of(result: Json, around: Surroundings | None = None) -> Presenter:
    """A yes/no result with no metric is shown as an audit, as is a run on votes with no features."""
    plain: type[Presenter] = RunPresenter if has_model(result) else AuditPresenter
    kind = next((each for field, each in _KINDS.items() if field in result), plain)
    return kind(result, around or Surroundings())
