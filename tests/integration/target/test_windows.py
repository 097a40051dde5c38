"""The Windows side, against PowerShell on Linux behind sshd."""

import pytest

from support.sshd import serve_sshd
from support.steps import read_tree, run_steps, statuses, step, write_tree

AWKWARD = "a'b\"c \u2019; $env:HOME `n é日本"


@pytest.fixture
def windows(tmp_path):
    with serve_sshd(tmp_path / "machine", windows=True) as machine:
        yield machine


def test_scripts(ansible, windows):
    write_tree(ansible.folder, {"crlf.ps1": "param()\r\n'é'\r\nexit 7\r\n", "broken.ps1": "if ("})
    lines = ["$env:V", "sh -c 'exit 5'", "[Console]::Error.Write('é')", "'after'"]
    first = step("remote_exec", {"environment": {"V": AWKWARD}}, inline=lines, once="a", stream=True)
    steps = {
        "first": first,
        "again": first,
        "native": step("remote_exec", inline=["sh -c 'exit 5'"], script_path="~\\s %RAND%"),
        "cmdlet": step("remote_exec", inline=["Get-Item absent"]),
        "file": step("remote_exec", script="crlf.ps1"),
        "broken": step("remote_exec", script="broken.ps1"),
        "creates": step("remote_exec", inline="exit 1", creates="~\\.loc*"),
        "become": step("remote_exec", {"become": True, "become_method": "runas", "become_user": "x"}, inline="1"),
        "local": step("local_exec", command="echo $0"),
    }
    run = run_steps(ansible, windows, steps)
    codes = {
        "first": 0,
        "again": 0,
        "native": 5,
        "cmdlet": 1,
        "file": 7,
        "broken": 1,
        "creates": 0,
        "become": None,
        "local": 0,
    }
    assert {name: run.result(name).get("rc") for name in steps} == codes
    assert (run.result("first")["stdout"], run.result("first")["stderr"]) == (f"{AWKWARD}\nafter\n", "é")
    assert "web: after" in run.stdout
    assert statuses(run)["again"] == "ok"
    assert run.result("file")["stdout"] == "é\n"
    assert "Cannot find path" in run.result("cmdlet")["stderr"]
    assert "become" in run.result("become")["msg"]
    assert not [*windows.home.glob("s *"), *windows.tmp.glob("handoff*")]


def test_files(ansible, windows):
    tree = {AWKWARD: "\udcff\0\r\n", "sub [1]/zero": "", "empty": None, "old": "new\n", "large": "x" * 2_200_000}
    write_tree(ansible.folder / "d", tree)
    write_tree(windows.home / "t", {"old": "old\n"})
    copy = step("file", source="d/", destination="~\\t")
    steps = {"first": copy, "second": copy, "mode": step("file", content="", destination="m", mode="0600")}
    run = run_steps(ansible, windows, steps, "--diff")
    assert statuses(run) == {"first": "changed", "second": "ok", "mode": "failed"}
    assert read_tree(windows.home / "t") == tree
    assert "-old\n+new" in run.stdout
