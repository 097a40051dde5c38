"""The same arguments through Terraform's provisioners and through ours: success, output and the files left."""

import json
from pathlib import Path
from typing import NamedTuple
from unittest.mock import ANY

import pytest

from support.front_door import Ansible
from support.sshd import serve_sshd
from support.steps import read_tree, run_steps, statuses, step, write_tree
from support.terraform import Terraform

D = {"a": "A", "sub/b": "B"}
ODD = {".hidden": "h", "empty": None, "s p": "1", "q'u\"o": "2", "$x `y`": "3", "ü/日本": "4", "-n": "5", "zero": ""}
BINARY = bytes(range(256)).decode(errors="surrogateescape")


def under(folder, tree):
    return {f"{folder}/{name}": entry for name, entry in tree.items()}


SOURCES = {
    "f": "F",
    "empty": "",
    "binary": BINARY,
    "tool": ("T", 0o755),
    "link": Path("f"),
    **under("d", D),
    **under("odd", ODD),
    "one/a": "A",
    "folder-link/l": Path("../d"),
    "file-link/l": Path("../d/sub/b"),
    "dangling/l": Path("nowhere"),
    "loop/l": Path(),
    "newline/a\nb": "N",
    "plain.sh": "echo plain\n",
    "bash.sh": "#!/bin/bash\na=(x y); echo ${a[1]}\n",
    "perl.pl": '#!/usr/bin/perl -l\nprint "perl";\n',
    "fails.sh": "echo failing; exit 3\n",
    "crlf.sh": "#!/bin/sh\r\necho crlf\r\n",
    "bom.sh": "\ufeff#!/bin/bash\nset -e; a=(x y); echo ${a[0]}\n",
}


class Outcome(NamedTuple):
    ok: bool
    tree: dict
    output: list


def ok(tree=None, output=None):
    return Outcome(True, tree or {}, output or [])


def fails(tree=None, output=None):
    return Outcome(False, tree or {}, output or [])


class Case(NamedTuple):
    """`@` stands for the case's own folder, which is in the login folder and holds `before`."""

    module: str
    arguments: dict
    ours: Outcome
    terraform: Outcome | None
    before: dict


def case(module):
    return lambda ours, terraform=None, before=None, **arguments: Case(module, arguments, ours, terraform, before or {})


file, remote, local = case("file"), case("remote_exec"), case("local_exec")


SAME = {
    "file": file(ok({"t": "F"}), source="f", destination="@/t"),
    "empty-file": file(ok({"t": ""}), source="empty", destination="@/t"),
    "binary-file": file(ok({"t": BINARY}), source="binary", destination="@/t"),
    "source-mode-ignored": file(ok({"t": "T"}), source="tool", destination="@/t"),
    "source-is-link": file(ok({"t": "F"}), source="link", destination="@/t"),
    "source-missing": file(fails(), source="absent", destination="@/t"),
    "source-pattern": file(fails(), source="*.sh", destination="@/t"),
    "content": file(ok({"t": "a\r\nb é"}), content="a\r\nb é", destination="@/t"),
    "content-empty": file(ok({"t": ""}), content="", destination="@/t"),
    "content-number": file(ok({"t": "1.5"}), content=1.50, destination="@/t"),
    "odd-destination": file(ok({"a 'b\" $c": "F"}), source="f", destination="@/a 'b\" $c"),
    "mode-kept": file(ok({"t": ("F", 0o750)}), before={"t": ("old", 0o750)}, source="f", destination="@/t"),
    "through-link": file(
        ok({"t": Path("r"), "r": "F"}), before={"t": Path("r"), "r": ""}, source="f", destination="@/t"
    ),
    "file-onto-folder": file(fails({"t": None}), before={"t": None}, source="f", destination="@/t"),
    "folder-into-existing": file(ok(under("t/d", D)), before={"t": None}, source="d", destination="@/t"),
    "folder-into-slash": file(ok(under("t/d", D)), before={"t": None}, source="d", destination="@/t/"),
    "folder-becomes-missing": file(ok(under("t", D)), source="d", destination="@/t"),
    "folder-becomes-slash": file(ok(under("t", D)), source="d", destination="@/t/"),
    "contents-merge": file(
        ok({"t/a": ("A", 0o600), "t/sub/b": "B", "t/other": "O"}),
        before={"t/a": ("old", 0o600), "t/other": "O"},
        source="d/",
        destination="@/t",
    ),
    "folder-onto-file": file(fails({"t": "old"}), before={"t": "old"}, source="d", destination="@/t"),
    "odd-names": file(ok(under("t", ODD)), source="odd", destination="@/t"),
    "link-to-folder": file(ok(under("t/l", D)), source="folder-link", destination="@/t"),
    "one-script": remote(ok({"o": "v\n"}), inline=["cd @", "x=v", "if true; then", "echo $x > o", "fi"]),
    "no-implied-set-e": remote(ok(output=["after"]), inline=["false", "echo after"]),
    "set-e": remote(fails(output=["before"]), inline=["set -e", "echo before", "false", "echo after"]),
    "last-status": remote(fails(), inline=["true", "false"]),
    "exit-255": remote(fails({"o": "ran\n"}), inline=["echo ran >> @/o", "exit 255"]),
    "signal": remote(fails(output=ANY), inline=["kill -9 $$"]),
    "inline-shebang": remote(ok(output=["y"]), inline=["#!/bin/bash", "a=(x y); echo ${a[1]}"]),
    "quoting": remote(ok(output=["a'b\"c $d é"]), inline=["echo \"a'b\"'\"c $d é'"]),
    "both-streams": remote(ok(output=["1", "2", "3"]), inline=["echo 1", "echo 2 >&2", "echo 3 > /dev/stderr"]),
    "login-folder": remote(ok(), inline=['test "$PWD" = "$HOME"']),
    "no-items": remote(fails(), inline=[]),
    "empty-item": remote(fails(), inline=["echo a", ""]),
    "script": remote(ok(output=["plain"]), script="plain.sh"),
    "script-crlf": remote(fails(output=ANY), script="crlf.sh"),
    "script-empty": remote(fails(), script="empty"),
    "scripts": remote(ok(output=["plain", "y", "perl"]), scripts=["plain.sh", "bash.sh", "perl.pl"]),
    "scripts-stop": remote(fails(output=["plain", "failing"]), scripts=["plain.sh", "fails.sh", "bash.sh"]),
    "scripts-missing": remote(fails(), scripts=["plain.sh", "absent"]),
    "scripts-none": remote(ok(), scripts=[]),
    "script-path-folder-missing": remote(fails(output=ANY), inline=["true"], script_path="@/a/b/s"),
    "command": local(ok(output=["a", "b"]), command="echo a; false; echo b >&2"),
    "command-fails": local(fails(output=["a"]), command="echo a; exit 4"),
    "command-empty": local(fails(), command=""),
    "interpreter": local(ok(output=["6"]), command="print 2*3", interpreter=["perl", "-e"]),
    "interpreter-empty": local(ok(output=["a"]), command="echo a", interpreter=[]),
    "interpreter-one-word": local(fails(), command="true", interpreter=["bash -c"]),
    "interpreter-not-from-path": local(
        ok(output=["/none"]), command="echo $PATH", interpreter=["sh", "-c"], environment={"PATH": "/none"}
    ),
    "working-dir": local(ok({"o": "a\n"}), command="echo a > o", working_dir="../machine/home/@"),
    "working-dir-default": local(ok(output=["F"]), command="cat f"),
    "working-dir-missing": local(fails(), command="true", working_dir="absent"),
    "environment": local(
        ok(output=["1 true 1.5 2 0.0000001 unset $HOME"]),
        command='echo "$A $B $C $D $E ${F-unset} $G"',
        environment={"A": 1, "B": True, "C": 1.50, "D": 2.0, "E": 1e-7, "F": None, "G": "$HOME"},
    ),
    "no-input": local(ok(output=["end"]), command="cat; echo end", quiet=True),
}

# Each of these is in docs/provisioners.md. What a broken-off upload of Terraform's leaves behind depends on timing.
DIFFERENT = {
    "into-folder": file(ok({"t/f": "F"}), ok({"t/t": "F"}), before={"t": None}, source="f", destination="@/t/"),
    "into-missing-folder": file(ok({"t/f": "F"}), ok({"t": "F"}), source="f", destination="@/t/"),
    "content-into-folder": file(fails(), ok({"t": "C"}), content="C", destination="@/t/"),
    "parent-missing": file(ok({"t/o": "F"}), ok({"t": "F"}), source="f", destination="@/t/o"),
    "parents-missing": file(ok({"t/u/o": "F"}), fails(), source="f", destination="@/t/u/o"),
    "parent-is-file": file(fails({"t": "old"}), ok({"t": "F"}), before={"t": "old"}, source="f", destination="@/t/o"),
    "tilde": file(ok({"o": "F"}), fails(), source="f", destination="~/@/o"),
    "home-variable": file(ok({"o": "F"}), fails(), source="f", destination="$HOME/@/o"),
    "contents-to-missing": file(ok({"t/a": "A"}), ok({"t": "A"}), source="one/", destination="@/t"),
    "slash-dot": file(ok(under("t", D)), fails(ANY), before={"t": None}, source="d/.", destination="@/t"),
    "link-to-file": file(ok({"t/l": "B"}), fails(ANY), source="file-link", destination="@/t"),
    "dangling-link": file(fails(), fails(ANY), source="dangling", destination="@/t"),
    "link-loop": file(fails(), fails(ANY), source="loop", destination="@/t"),
    "newline-in-name": file(fails(), fails(ANY), source="newline", destination="@/t"),
    "no-terminal": remote(ok(output=["no"]), ok(output=["yes"]), inline=["test -t 0 && echo yes || echo no"]),
    "script-removed": remote(ok(), ok({"s": ("", 0o777)}), inline=["true"], script_path="@/s"),
    "failed-script-removed": remote(
        fails(), fails({"s": ("#!/bin/sh\nfalse\n", 0o777)}), inline=["false"], script_path="@/s"
    ),
    "script-private": remote(ok(output=["700"]), ok(ANY, ["777"]), inline=['stat -c %a "$0"'], script_path="@/s%RAND%"),
    "script-path-with-space": remote(ok(), fails(ANY, ANY), inline=["true"], script_path="@/s p"),
    "script-bom": remote(ok(output=["x"]), fails(output=ANY), script="bom.sh"),
    "working-dir-tilde": local(ok(), fails(), command="true", working_dir="~"),
}
CASES = SAME | DIFFERENT


def arguments_of(name):
    return json.loads(json.dumps(CASES[name].arguments).replace("@", name))


def prepare(project, machine):
    write_tree(project, SOURCES)
    for name, each in CASES.items():
        write_tree(machine.home / name, each.before)


def resource(name, machine):
    arguments = json.loads(json.dumps(arguments_of(name)).replace("${", "$${"))
    connection = {
        "host": machine.address,
        "port": machine.port,
        "user": machine.user,
        "private_key": machine.key.read_text(),
        "script_path": arguments.pop("script_path", f"{machine.tmp}/%RAND%.sh"),
        "timeout": "20s",
    }
    return {"connection": connection, "provisioner": [{CASES[name].module.replace("_", "-"): arguments}]}


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("terraform")
    terraform = Terraform(folder / "project")
    with serve_sshd(folder / "machine") as machine:
        prepare(terraform.folder, machine)
        resources = {name: resource(name, machine) for name in CASES}
        (terraform.folder / "main.tf.json").write_text(json.dumps({"resource": {"terraform_data": resources}}))
        events = [json.loads(line) for line in terraform.apply("-json", check=False).stdout.splitlines()]
    outcomes = {}
    for name in CASES:
        own = [event for event in events if event.get("hook", {}).get("resource", {}).get("resource_name") == name]
        assert own, events[-1]
        lines = [event["hook"]["output"] for event in own if event["type"] == "provision_progress"]
        output = [line for line in lines if not line.startswith(("Connect", "  ", "Executing:", "local-exec: Exec"))]
        succeeded = any(event["type"] == "apply_complete" for event in own)
        outcomes[name] = Outcome(succeeded, read_tree(machine.home / name), output)
    return outcomes


@pytest.fixture(scope="module")
def ours(core, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ansible")
    with serve_sshd(folder / "machine") as machine:
        prepare(folder / "project", machine)
        steps = {name: step(each.module, **arguments_of(name)) for name, each in CASES.items()}
        run = run_steps(Ansible(core, folder / "project"), machine, steps)
    assert not read_tree(machine.tmp)
    return {
        name: Outcome(
            {"ok": True, "changed": True, "failed": False}[status],
            read_tree(machine.home / name),
            run.result(name).get("stdout_lines", []) + run.result(name).get("stderr_lines", []),
        )
        for name, status in statuses(run).items()
    }


@pytest.mark.parametrize("name", CASES)
def test_outcome(name, ours, theirs):
    assert ours[name] == CASES[name].ours
    assert theirs[name] == (CASES[name].terraform or CASES[name].ours)
