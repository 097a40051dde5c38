import pytest

from support.fleet import Fleet


@pytest.fixture
def program():
    return "terraform"


@pytest.fixture
def fleet(core, tmp_path, program):
    return Fleet(core, tmp_path, program)
