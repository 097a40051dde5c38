# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Once a playbook of the collection is loaded, Ansible gives our `file` the tasks that mean its own."""

import sys

import pytest

from support.steps import read_tree


@pytest.mark.every_core
def test_each_file_module_gets_its_own_defaults(ansible):
    out = ansible.folder / "out"
    out.mkdir()
    ours = {"handoff.terraform.file": {"mode": "0400", "timeout": 5}}
    tasks = [
        {"file": {"path": f"{out}/short"}},
        {"file": {"path": f"{out}/own", "mode": "0400"}},
        {"file": f"path={out}/full", "module_defaults": {"ansible.builtin.file": {"state": "touch", "mode": "0640"}}},
        {"file": {"destination": f"{out}/ours", "content": "C"}},
    ]
    block = {"block": tasks, "module_defaults": {"file": {"state": "touch", "mode": "{{ wanted }}"}, **ours}}
    play = {
        "hosts": "localhost",
        "connection": "local",
        "gather_facts": False,
        "collections": ["handoff.terraform"],
        "vars": {"wanted": "0600", "ansible_python_interpreter": sys.executable},
        "tasks": [block],
    }
    ansible.playbook([play])
    assert read_tree(out) == {"short": ("", 0o600), "own": ("", 0o400), "full": ("", 0o640), "ours": ("C", 0o400)}
