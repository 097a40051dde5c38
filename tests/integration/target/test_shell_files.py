# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Uploads, in each real shell."""

import random
from pathlib import Path

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.dialects import Posix
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.gate import NotDue
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.shell import Shell
from support.shells import LocalMachine, wait_until
from support.sshd import write_program
from support.steps import read_tree, write_tree

BYTES = bytes(range(256)).decode(errors="surrogateescape")
ODD = {
    "every byte": BYTES,
    "larger": BYTES * 600,
    "ends with the first read": BYTES * 8,
    "ends just after it": BYTES * 8 + "x",
    "escapes": "\\c \\0101 %s \x001 \\\x007 \\' $x\n\n",
    "-n/*": "",
    "back\\slash": "B",
    "latin-\udce9/ q'u\"o ": "日本",
    ".hidden/empty": None,
}


@pytest.fixture
def small_requests(monkeypatch):
    monkeypatch.setattr(Posix, "request_limit", 200_000)


def test_odd_names_and_bytes_arrive_and_are_recognised(local):
    write_tree(local.folder / "d", ODD)
    assert local.copy("d/", "t")["changed"]
    assert read_tree(local.home / "t") == ODD
    assert not local.copy("d/", "t")["changed"]
    write_tree(local.home / "t", {"back\\slash": "b", "larger": ""})
    assert local.copy("d/", "t")["changed_paths"] == [f"{local.home}/t/back\\slash", f"{local.home}/t/larger"]
    assert read_tree(local.home / "t") == ODD
    assert not local.leftovers()


def test_a_small_file_takes_one_round_trip_whatever_is_there(local):
    write_tree(local.folder, {"f": "new"})
    write_tree(local.home, {"other": ("old", 0o600), "same": "new"})
    inode = (local.home / "same").stat().st_ino
    changed = [local.copy("f", name)["changed"] for name in ("missing", "other", "same")]
    local.copy("f", "private", mode=0o400, once="a")
    with pytest.raises(NotDue):
        local.copy("f", "never", once="a")
    assert (changed, len(local.requests)) == ([True, True, False], 5)
    found = read_tree(local.home)
    assert [found[name] for name in ("missing", "other", "private")] == ["new", ("new", 0o600), ("new", 0o400)]
    assert (local.home / "same").stat().st_ino == inode
    assert not local.leftovers()


def test_a_small_folder_takes_one_round_trip_if_its_destination_is_missing_or_empty(local):
    tree = {".hidden": "h", "empty/-n": "n", "sub": None}
    write_tree(local.folder / "d", tree)
    write_tree(local.home, {"empty": None, "used/other": "O", "file": "F"})
    (local.home / "empty").chmod(0o750)
    before = (local.home / "empty").stat()
    assert [len(local.copy("d/", name)["changed_paths"]) for name in ("missing", "empty")] == [5, 4]
    assert len(local.requests) == 2
    after = (local.home / "empty").stat()
    assert (after.st_ino, after.st_mode) == (before.st_ino, before.st_mode)
    local.copy("d/", "used")
    with pytest.raises(HandoffError, match="must be a folder"):
        local.copy("d/", "file")
    assert [read_tree(local.home / name) for name in ("missing", "empty", "used")] == [
        tree,
        tree,
        tree | {"other": "O"},
    ]
    assert not local.leftovers()


def test_a_tree_is_merged_with_whatever_is_there(local, small_requests):
    chance = random.Random(local.shell)

    def files(count):
        folders, sizes = ["", "a/", "a/b/", ".c d/"], [0, 1, 1, 1, 20_000, 150_000]
        names = (chance.choice(folders) + chance.choice("xy*") for _ in range(count))
        return {name: chance.choice("12") * chance.choice(sizes) for name in names}

    for case in map(str, range(12)):
        new, old = files(chance.randrange(8)), files(chance.choice([0, 6]))
        write_tree(local.folder / case, new)
        if old or chance.random() < 0.5:
            write_tree(local.home / case, old)
        changed = local.copy(f"{case}/", case)["changed_paths"]
        assert read_tree(local.home / case) == old | new
        differing = {f"{local.home}/{case}/{name}" for name in new if new[name] != old.get(name)}
        assert {path for path in changed if Path(path).is_file()} == differing
        assert not local.copy(f"{case}/", case)["changed"]
    assert not local.leftovers()


@pytest.mark.parametrize("there", [None, {}, {".last/same": "same"}], ids=["missing", "empty", "hidden"])
def test_a_tree_of_several_batches_gets_exactly_what_it_lacks(local, there):
    tree = {f".first/{number}": str(number) for number in range(250)} | {".last/same": "same"}
    write_tree(local.folder / "d", tree)
    if there is not None:
        (local.home / "t").mkdir()
        write_tree(local.home / "t", there)
    changed = local.copy("d/", "t")["changed_paths"]
    assert read_tree(local.home / "t") == tree
    assert (f"{local.home}/t/.last/same" in changed) == (not there)


def test_the_parts_of_a_large_file_share_their_processes(tmp_path, small_requests):
    machine = LocalMachine(tmp_path)
    write_program(machine.bin / "dd", f'echo >> {tmp_path}/calls; exec /bin/dd "$@"')
    tree = {"a": BYTES * 3000, "b": BYTES[::-1] * 3000}
    write_tree(tmp_path / "d", tree)
    machine.copy("d/", "t")
    assert read_tree(machine.home / "t") == tree
    # Each of two requests reads its program. Each of three runs of parts takes whole blocks, and then the rest.
    assert len((tmp_path / "calls").read_text()) == 2 + 3 * 2


def test_a_dd_without_fullblock_is_enough(tmp_path, small_requests):
    machine = LocalMachine(tmp_path)
    write_program(machine.bin / "dd", '[ "$1" != iflag=fullblock ] && exec /bin/dd "$@"')
    write_tree(tmp_path / "d", ODD | {"large": BYTES * 3000})
    machine.copy("d/", "t")
    assert read_tree(machine.home / "t") == read_tree(tmp_path / "d")
    assert max(size for size, _ in machine.requests) < 220_000, "Each request is copied to the temporary folder."
    assert not machine.leftovers()


@pytest.mark.parametrize("compressible", [True, False])
def test_a_large_file_is_streamed_and_compressed_only_if_that_helps(tmp_path, small_requests, compressible):
    machine = LocalMachine(tmp_path)
    data = b"text " * 200_000 if compressible else random.Random(1).randbytes(1_000_000)
    (tmp_path / "f").write_bytes(data)
    machine.copy("f", "t")
    assert (machine.home / "t").read_bytes() == data
    assert [compress for _, compress in machine.requests] == [True, compressible, compressible]


def test_a_connection_that_cannot_stream_gets_small_requests(tmp_path, small_requests):
    machine = LocalMachine(tmp_path)
    machine.can_stream = False
    write_tree(tmp_path, {"f": BYTES * 3000})
    machine.copy("f", "t")
    assert read_tree(machine.home) == {"t": BYTES * 3000}
    assert max(size for size, _ in machine.requests) < 220_000


def test_a_full_disk_leaves_the_old_files_whole(local):
    local.before = "trap '' XFSZ; ulimit -f 8"
    write_tree(local.home / "t", {"a": "old", "z": "old"})
    for size in (12_000, 100_000):
        write_tree(local.folder / "d", {"a": "new", "new/b": "new", "z": "n" * size})
        with pytest.raises(HandoffError, match=r"disk is full|File too large"):
            local.copy("d/", "t")
        assert read_tree(local.home / "t") == {"a": "old", "z": "old"}


def test_the_machine_tidies_up_after_a_controller_that_is_gone(tmp_path, small_requests, monkeypatch):
    class Deserted(LocalMachine):
        def execute(self, *arguments, **options):
            if len(self.requests) == 2:
                raise SystemExit
            return super().execute(*arguments, **options)

    monkeypatch.setattr(Shell, "patience", 1)
    machine = Deserted(tmp_path)
    write_tree(tmp_path, {"f": "x" * 500_000, "home/t": "old"})
    with pytest.raises(SystemExit):
        machine.copy("f", "t")
    assert machine.leftovers()
    wait_until(lambda: not machine.leftovers())
    assert read_tree(machine.home) == {"t": "old"}
