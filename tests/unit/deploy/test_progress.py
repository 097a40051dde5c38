import json
import stat

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._deploy.progress import Progress, ProgressFile
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.identity import Identity


@pytest.fixture
def file(tmp_path):
    return ProgressFile(tmp_path / "progress/state.json", [tmp_path / "released"])


def test_progress_is_kept_privately_until_all_is_done(file):
    progress = Progress("one", {"vm.a", "vm.b"}, forced={"vm.c": Identity.of({"id": "i-3"}, (), False)})
    file.write(progress)
    assert (file.read("one"), stat.S_IMODE(file.path.stat().st_mode)) == (progress, 0o600)
    progress.forced = {}
    progress.finish({"vm.b"})
    assert progress.addresses == {"vm.b"}
    progress.finish(set())
    file.write(progress)
    assert not file.path.exists()


def test_the_released_list_is_taken_over(file, tmp_path):
    (tmp_path / "released").write_text(json.dumps({"version": 1, "addresses": ["vm.a"]}))
    file.write(file.read("one"))
    assert (file.read("one").addresses, (tmp_path / "released").exists()) == ({"vm.a"}, False)


def test_the_progress_of_another_state_is_never_used(file):
    file.write(Progress("one", {"vm.a"}))
    with pytest.raises(HandoffError, match="another state"):
        file.read("two")
    assert file.read("") == Progress()


@pytest.mark.parametrize("content", ["", "[]", '{"version": 3}', '{"version": 2, "unknown": 1}'])
def test_a_damaged_or_newer_file_is_an_error(file, content):
    file.path.parent.mkdir()
    file.path.write_text(content)
    with pytest.raises(HandoffError, match="damaged, or from a newer release"):
        file.read("one")


def test_an_unfinished_machine_follows_a_moved_block():
    progress = Progress(addresses={"vm.old"})
    progress.move({"vm.new": "vm.old"}, done=False)
    assert progress.addresses == {"vm.old", "vm.new"}
    progress.move({"vm.new": "vm.old"}, done=True)
    assert progress.addresses == {"vm.new"}
