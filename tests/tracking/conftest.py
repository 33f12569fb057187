from tests.tracking.fixtures import empty_database, project, quick_reports, store  # noqa: F401
