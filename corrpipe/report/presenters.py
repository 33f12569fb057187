"""The choice of a presenter for a result. No other module of the report tells the kinds apart."""

from corrpipe.report.audit_presenter import AuditPresenter
from corrpipe.report.batch.presenter import BatchPresenter
from corrpipe.report.classes.presenter import ClassPresenter
from corrpipe.report.formatting import Json
from corrpipe.report.presenter import Presenter
from corrpipe.report.run_presenter import RunPresenter
from corrpipe.report.selected_presenter import SelectedPresenter


def presenter_of(result: Json) -> Presenter:
    """A yes/no result with no metric is shown as an audit, as is a run on votes with no features."""
    if "batch" in result:
        return BatchPresenter(result)
    if "classes" in result:
        return ClassPresenter(result)
    if "investigated" in result:
        return SelectedPresenter(result)
    return RunPresenter(result) if any(result["metrics"].values()) else AuditPresenter(result)
