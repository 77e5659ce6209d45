import pytest

from tests.live.office import office  # noqa: F401


@pytest.fixture(autouse=True)
def _close_workbooks(office):  # noqa: F811
    yield
    office.close_all()
