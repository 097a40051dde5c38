import pytest

from support.sshd import serve_sshd


@pytest.fixture
def machine(tmp_path):
    with serve_sshd(tmp_path / "machine") as sshd:
        yield sshd
