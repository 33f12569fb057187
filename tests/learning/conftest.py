import pytest


@pytest.fixture(autouse=True)
def _only_our_own_warnings(recwarn):
    """No library's complaint, such as numpy's about a division, may reach the user."""
    yield
    assert not [str(each.message) for each in recwarn if issubclass(each.category, RuntimeWarning)]
