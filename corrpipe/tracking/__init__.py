"""Everything that touches MLflow. Importing this package is cheap: MLflow loads on first use."""

from corrpipe.tracking.connection import TrackingError
from corrpipe.tracking.entries import DataSource, check_model_name
from corrpipe.tracking.model_folder import save_model
from corrpipe.tracking.run import Run
from corrpipe.tracking.store import Store

__all__ = ["DataSource", "Run", "Store", "TrackingError", "check_model_name", "save_model"]
