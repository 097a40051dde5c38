import pytest

from support.story import tell


@pytest.mark.slow
def test_from_nothing_to_nothing(tmp_path):
    assert len(tell(tmp_path)) == 5
