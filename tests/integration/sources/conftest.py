import pytest

from support.certificates import make_certificate


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return make_certificate(tmp_path_factory.mktemp("certificate"))


@pytest.fixture
def no_pauses(monkeypatch):
    """Between the attempts at a request."""
    monkeypatch.setattr("time.sleep", lambda seconds: None)
