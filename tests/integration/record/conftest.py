import pytest

from support.fleet import Fleet


@pytest.fixture
def fleet(core, tmp_path):
    return Fleet(core, tmp_path)
