import sys
from pathlib import Path

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._ansible import compat
from support.environment import ROOT
from support.steps import write_tree

PLUGINS = Path(__file__).with_name("action_plugins")
FILES = {
    "options.yml": "name: \"{{ 'b' }}\"",
    "later.yml": "[{hosts: all, serial: '{{ given }}', tasks: [include_role: {name: web}]}]",
    "first.yml": "[{name: first, debug: {}}]",
    "files/found": "",
    "password": "hush",
    "inventory/group_vars/all.yml": "colour: red",
    "roles/web/meta/main.yml": "dependencies: [base]",
    "roles/base/tasks/main.yml": "[]",
    "root/filter_plugins/own.py": "class FilterModule:\n  filters = lambda self: {'twice': lambda text: text * 2}",
}


@pytest.mark.every_core
def test_each_private_interface_and_difference(ansible):
    folder = ansible.folder
    write_tree(folder, FILES)
    play = {
        "hosts": "all",
        "gather_facts": False,
        "become": True,
        "environment": {"A": 1, "B": "play"},
        "vars": {"ansible_port": 9, "ansible_ssh_retries": 2, "ansible_python_interpreter": sys.executable},
        "module_defaults": {"ping": {"data": "{{ 'd' }}"}, "try_compat": {"own": 1, "data": "d"}},
        "tasks": [{"name": "try", "try_compat": {"own": 1}, "environment": {"B": "{{ 'task' }}"}}],
    }
    environment = {
        "ANSIBLE_ACTION_PLUGINS": str(PLUGINS),
        "ANSIBLE_LOOKUP_PLUGINS": str(PLUGINS.with_name("lookup_plugins")),
        "ANSIBLE_FORKS": "3",
        "ANSIBLE_REMOTE_USER": "someone",
        "ANSIBLE_REMOTE_TMP": str(folder / "remote"),
    }
    run = ansible.playbook([play], "-e", "given=yes", inventory="127.0.0.1,", env=environment)
    expected = {
        "mark_unsafe": True,
        "keep_as_text": "[1]",
        "mark_template": "a",
        "load_with_templates": {"name": "b"},
        "rename_lookup_option": "v",
        "is_syntax_error": [True, False],
        "setting": 3,
        "command_line": [3, None],
        "runs_tasks": True,
        "ansible_home": f"{folder}/.ansible",
        "run_folder": [f"{folder}/.ansible/tmp", True],
        "ssh_setting": "someone",
        "command_line_playbooks": ["playbook.yml"],
        "set_playbook_folder": "aa",
        "roles_path": f"{folder}/.ansible/roles",
        "load_role": ["base", "web"],
        "writes_keyword": [True, True, False],
        "RunningPlaybook": [True, True, "first"],
        "included_role": [None, "web"],
        "is_same_task": ["try"],
        "wrap_get_vars": "127.0.0.1",
        "host_with_variables": [1, False],
        "command_line_variables": {"given": "yes"},
        "start_command": ["hush"],
        "variables_outside_a_play": ["a", "ungrouped"],
        "parse_inventory_text": ["a"],
        "is_vaulted": [True, False],
        "ssh_variables": True,
        "ssh_login": ["ssh", True, "a"],
        "SshLogin": ["hush", "assword"],
        "variable_folders": [f"{folder}/inventory", str(folder)],
        "variables_in_files": {"colour": "red"},
        "group_variables": {"colour": "red"},
        "extra_vars": "yes",
        "is_reserved_name": [True, False],
        "safe_group_name": "a_b_c",
        "task_environment": {"A": "1", "B": "task"},
        "module_defaults": {"data": "d"},
        "own_arguments": [{"own": 1}, ["data", "own"]],
        "is_rendering_unused_login": [True, False],
        "find_file": f"{folder}/files/found",
        "move_to_controller": ["local", None, None],
        "TaskConnection": ["ssh", "127.0.0.1", False, "sudo", True, 0, 3, True, "e\n", "a"],
        "run_module": "pong",
    }
    command = ansible.run("python", PLUGINS / "try_compat.py", env={"PYTHONPATH": str(ROOT / ".dev")})
    assert run.result("try")["seen"] | command.json == expected
    assert not run.stderr
    assert not list((folder / ".ansible/tmp").iterdir())
    assert expected.keys() == set(compat.__all__) - {"MARKS_TEMPLATES"}
