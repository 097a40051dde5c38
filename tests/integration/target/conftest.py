import pytest

from support.shells import SHELLS, LocalMachine
from support.sshd import serve_sshd


@pytest.fixture
def machine(tmp_path):
    with serve_sshd(tmp_path / "machine") as sshd:
        yield sshd


@pytest.fixture(params=SHELLS)
def local(request, tmp_path):
    return LocalMachine(tmp_path, request.param)
