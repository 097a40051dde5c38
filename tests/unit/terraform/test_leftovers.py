"""What a bad end leaves on the controller: private folders, and states that could not be stored."""

import os
import stat
import sys
import tempfile

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform import recovery
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.private import private_folder
from ansible_collections.handoff.terraform.plugins.plugin_utils._terraform.program import Program


@pytest.fixture
def program(tmp_path):
    """A project whose folder cannot be written to, since it is gone."""
    (tmp_path / "home").mkdir()
    return Program(tmp_path / "gone", sys.executable, workspace="blue", env={"HOME": str(tmp_path / "home")})


def test_only_folders_that_no_run_uses_are_swept(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    for name in ("killed", "without-lock", "old-without-lock"):
        (tmp_path / f"handoff-apply-{name}").mkdir()
    (tmp_path / "handoff-apply-killed/in-use").touch()
    os.utime(tmp_path / "handoff-apply-old-without-lock", (0, 0))

    with private_folder() as running, private_folder() as second:
        assert set(tmp_path.iterdir()) == {running.path, second.path, tmp_path / "handoff-apply-without-lock"}
        assert stat.S_IMODE(second.path.stat().st_mode) == 0o700


def test_a_state_is_saved_elsewhere_and_stops_its_own_project_alone(program, tmp_path):
    message = recovery.rescue_state(program, b"{}")

    (saved,) = (tmp_path / "home").iterdir()
    assert (saved.read_bytes(), stat.S_IMODE(saved.stat().st_mode)) == (b"{}", 0o600)
    assert f"TF_WORKSPACE=blue {sys.executable} state push {saved} && rm {saved}" in message
    with pytest.raises(HandoffError, match=f"The state is in {saved}"):
        recovery.refuse_unstored_state(program)
    assert recovery.unstored_state_advice(Program(tmp_path / "other", sys.executable, env=program.env)) == ""


@pytest.mark.parametrize(
    ("details", "advice"),
    [
        ("ID:   0a-1b\n  Who:  ci@runner", "force-unlock 0a-1b"),
        ('workspace already locked (lock ID: "acme/shop")\nID:  0a-1b', "force-unlock acme/shop"),
        ("resource temporarily unavailable\nID:  0a-1b", "needs no force-unlock once it ends."),
    ],
)
def test_each_kind_of_lock_has_its_advice(program, details, advice):
    assert recovery.lock_advice(program, f"Error acquiring the state lock\n{details}").endswith(advice)
    assert recovery.lock_advice(program, details) == ""
