from tests.pipeline.tracking.fixtures import empty_database, project, store  # noqa: F401
