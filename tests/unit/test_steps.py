# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the steps work out on the controller, before or after they talk to a machine."""

import codecs
import random
import stat
import subprocess

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._common.errors import HandoffError
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.payload import Span, joined, worth_compressing
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.permissions import mode_of_listing, parse_mode
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.scripts import Script, script_command
from ansible_collections.handoff.terraform.plugins.plugin_utils._steps.tree import Content

NOISE = random.Random(1).randbytes(300_000)


def test_modes_as_users_write_them():
    written = {"0644": 0o644, "755": 0o755, "4755": 0o4755, 0o600: 0o600, "preserve": "preserve", None: None}
    assert {mode: parse_mode(mode) for mode in written} == written


@pytest.mark.parametrize("mode", [644, 400, True, -1, "u+x", "0844", "64", 6.44])
def test_a_mode_that_may_mean_something_else_is_refused(mode):
    with pytest.raises(HandoffError, match="octal digits in quotes"):
        parse_mode(mode)


def test_every_mode_is_read_back_from_a_listing():
    assert all(mode_of_listing(stat.filemode(stat.S_IFREG | mode) + "+") == mode for mode in range(0o10000))


@pytest.mark.parametrize("size", [0, 1, 255, 256, 70_000])
@pytest.mark.parametrize("program", ["cksum", "sha256sum"])
def test_digests_are_those_of_the_real_programs(program, size):
    digest = subprocess.check_output([program], input=NOISE[:size]).split()[0].decode()
    assert Content(NOISE[:size], size).matches(digest)
    assert not Content(NOISE[:size] + b"\0", size + 1).matches(digest)


@pytest.mark.parametrize("size", [0, 65_536, 65_537, 200_000, 300_000])
def test_the_pieces_of_a_file_make_the_whole(tmp_path, size):
    (tmp_path / "f").write_bytes(NOISE[:size])
    pieces = list(Content(str(tmp_path / "f"), size).pieces(100_000))
    assert joined(pieces) == NOISE[:size]
    assert all(len(piece) <= 100_000 for piece in pieces)


def test_compression_is_judged_by_all_of_the_data(tmp_path):
    (tmp_path / "f").write_bytes(NOISE + b"text " * 60_000)
    noise, text = Span(str(tmp_path / "f"), 0, 300_000), Span(str(tmp_path / "f"), 300_000, 300_000)
    assert worth_compressing([noise, text])
    assert not worth_compressing([b"text " * 100, noise])
    assert not worth_compressing([])


@pytest.mark.parametrize(
    ("text", "program"),
    [
        (b"echo", ["/bin/sh"]),
        (b"#!\necho", ["/bin/sh"]),
        (b"#! /usr/bin/env -S bash -e \n", ["/usr/bin/env", "-S bash -e"]),
        (codecs.BOM_UTF8 + b"#!/bin/bash\n", ["/bin/bash"]),
    ],
)
def test_the_interpreter_is_named_as_the_kernel_would_name_it(text, program):
    assert script_command(Script(text), None, windows=False).program == program


@pytest.mark.parametrize(
    ("file", "script_path", "suffix", "sent"),
    [
        ("a.BAT", None, ".cmd", b"one\r\ntwo\r\n"),
        ("a", "C:/s.cmd", ".cmd", b"one\r\ntwo\r\n"),
        ("a.ps1", "C:/s.cmd", ".ps1", codecs.BOM_UTF8 + b"one\ntwo"),
    ],
)
def test_the_suffix_decides_what_runs_a_script_on_windows(file, script_path, suffix, sent):
    place, append = script_command(Script(b"one\ntwo", file), script_path, windows=True).setup
    assert (place[1], append.data) == (suffix, sent)
