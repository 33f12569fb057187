"""Everything that touches MLflow. Importing this package is cheap: MLflow loads on first use."""

from corrpipe.pipeline.tracking.connection import TrackingError
from corrpipe.pipeline.tracking.entries import DataSource
from corrpipe.pipeline.tracking.finding import FoundRun
from corrpipe.pipeline.tracking.model import save_model
from corrpipe.pipeline.tracking.names import check_model_name
from corrpipe.pipeline.tracking.redaction import redact
from corrpipe.pipeline.tracking.run import Run
from corrpipe.pipeline.tracking.store import Store

__all__ = [
    "DataSource",
    "FoundRun",
    "Run",
    "Store",
    "TrackingError",
    "check_model_name",
    "redact",
    "save_model",
]
