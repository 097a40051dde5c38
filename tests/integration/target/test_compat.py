import inspect
import sys
from pathlib import Path

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._ansible import compat
from support.steps import write_tree


@pytest.mark.every_core
def test_each_private_interface_and_difference(ansible):
    folder = ansible.folder
    write_tree(folder, {"options.yml": "name: \"{{ 'b' }}\"", "files/found": ""})
    play = {
        "hosts": "all",
        "gather_facts": False,
        "become": True,
        "environment": {"A": 1, "B": "play"},
        "vars": {"ansible_port": 9, "ansible_ssh_retries": 2, "ansible_python_interpreter": sys.executable},
        "tasks": [{"name": "try", "try_compat": {}, "environment": {"B": "{{ 'task' }}"}}],
    }
    environment = {
        "ANSIBLE_ACTION_PLUGINS": str(Path(__file__).with_name("action_plugins")),
        "ANSIBLE_FORKS": "3",
        "ANSIBLE_REMOTE_USER": "someone",
        "ANSIBLE_REMOTE_TMP": str(folder / "remote"),
    }
    run = ansible.playbook([play], "-e", "given=yes", inventory="127.0.0.1,", env=environment)
    expected = {
        "mark_unsafe": True,
        "mark_template": "a",
        "load_with_templates": {"name": "b"},
        "is_syntax_error": [True, False],
        "setting": 3,
        "ansible_home": f"{folder}/.ansible",
        "run_folder": [f"{folder}/.ansible/tmp", True],
        "ssh_setting": "someone",
        "extra_vars": "yes",
        "is_reserved_name": [True, False],
        "safe_group_name": "a_b_c",
        "task_environment": {"A": "1", "B": "task"},
        "find_file": f"{folder}/files/found",
        "move_to_controller": ["local", None, None],
        "TaskConnection": ["ssh", "127.0.0.1", False, "sudo", True, 0, 3, True, "e\n", "a"],
        "run_module": "pong",
    }
    assert run.result("try")["seen"] == expected
    assert not run.stderr
    assert not list((folder / ".ansible/tmp").iterdir())
    assert expected.keys() == {name for name, value in vars(compat).items() if inspect.getmodule(value) is compat}
