import sys
from pathlib import Path

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._ansible import compat
from support.environment import ROOT
from support.steps import write_tree

PLUGINS = Path(__file__).with_name("action_plugins")
FILES = {
    "options.yml": "name: \"{{ 'b' }}\"",
    "last.yml": "[{name: last, debug: {}, tags: chosen}]",
    "more.ini": "more",
    "files/found": "",
    "password": "hush",
    "inventory/group_vars/all.yml": "colour: red",
    "roles/web/meta/main.yml": "dependencies: [base]",
    "roles/base/tasks/main.yml": "[{name: of base, debug: {}}]",
    "root/filter_plugins/own.py": "class FilterModule:\n  filters = lambda self: {'twice': lambda text: text * 2}",
}
LATER = {
    "hosts": "all",
    "gather_facts": False,
    "serial": "{{ 1 + 1 }}",
    "tasks": [
        {"include_role": {"name": "web"}, "vars": {"own": 5}, "tags": "chosen"},
        {"include_tasks": "last.yml", "tags": "chosen"},
        {"name": "left out", "debug": {}},
    ],
}
ENVIRONMENT = {
    "ANSIBLE_ACTION_PLUGINS": str(PLUGINS),
    "ANSIBLE_LOOKUP_PLUGINS": str(PLUGINS.with_name("lookup_plugins")),
}
IN_THE_MAIN_PROCESS = {
    "current_play": "watched",
    "watch_plays": [["b"], ["a"]],
    "command_settings": ["inner", "inner", "1", 77, False, False],
    "parse_playbook_arguments": 7,
    "Executor": ["leave again", ["y"]],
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
        "tags": "chosen",
        "tasks": [
            {"debug": {"msg": "kept"}, "register": "earlier"},
            {"name": "try", "try_compat": {"own": 1}, "environment": {"B": "{{ 'task' }}"}},
        ],
    }
    environment = ENVIRONMENT | {
        "ANSIBLE_FORKS": "3",
        "ANSIBLE_REMOTE_USER": "someone",
        "ANSIBLE_REMOTE_TMP": str(folder / "remote"),
    }
    run = ansible.playbook([play, LATER], "-e", "given=yes", "-t", "chosen", inventory="127.0.0.1,", env=environment)
    expected = {
        "mark_unsafe": True,
        "keep_as_text": "[1]",
        "mark_template": "a",
        "load_with_templates": {"name": "b"},
        "rename_lookup_option": "v",
        "is_syntax_error": [True, False],
        "setting": 3,
        "command_line": [3, None],
        "prints_text": True,
        "runs_tasks": True,
        "ansible_home": f"{folder}/.ansible",
        "run_folder": [f"{folder}/.ansible/tmp", True],
        "ssh_setting": "someone",
        "command_line_playbooks": ["playbook.yml"],
        "set_playbook_folder": "aa",
        "roles_path": f"{folder}/.ansible/roles",
        "load_role": ["base", "web"],
        "writes_keyword": [True, True, False],
        "RunningPlaybook": {
            "failed_hosts": [],
            "render": 2,
            "append_tasks": "last",
            "untagged_tasks": ["left out"],
            "included_tasks": ["of base", "last"],
            "task_variables": 5,
            "registered": "kept",
            "matching_hosts": ["127.0.0.1"],
            "add_inventory": ["more.ini", True],
        },
        "included_role": [None, "web"],
        "gathers_facts": False,
        "task_id": ["try"],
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
    between_plays = {*IN_THE_MAIN_PROCESS, "Verdict", "gather_facts_only", "head_at_start"}
    in_test_shortcuts = {"QueuedTask", "validated_role", "watch_queue"}
    assert {*expected, *between_plays, *in_test_shortcuts, "MARKS_TEMPLATES"} == set(compat.__all__)


def play_of(name, hosts, *tasks):
    return {"name": name, "hosts": hosts, "gather_facts": False, "tasks": list(tasks)}


@pytest.mark.every_core
def test_what_acts_between_plays(ansible):
    def lookup(step):
        return f"{{{{ lookup('try_plays', '{step}') }}}}"

    given = {"name": "given", "debug": {"msg": "{{ given }}"}, "failed_when": "inventory_hostname == 'y'"}
    ansible.write("inner/ansible.cfg", "[defaults]\ntimeout = 77\n")
    ansible.write("inner/inner.yml", [play_of("inner", "all", given)])
    ansible.write("leave.yml", [play_of("leave", lookup("leave"))])
    skipped = [{"name": name, "debug": {}, "when": False} for name in ("headed", "unheaded")]
    plays = [
        play_of("watched", lookup("watch"), *skipped),
        play_of("gathering", "b") | {"gather_facts": True},
        play_of("lost", "a", {"try_compat": {"unreachable": True}}),
        play_of("enter", lookup("enter")),
        play_of("last", "a", given, {"name": "seen", "debug": {"msg": lookup("seen")}}),
        play_of("stopped", "all", given),
    ]
    environment = ENVIRONMENT | {"ANSIBLE_DISPLAY_SKIPPED_HOSTS": "false"}
    run = ansible.playbook(plays, "-e", "given=outer", inventory="a,b,", env=environment, check=False)

    shown = {line["host"]: line["result"]["msg"] for line in run.results if line["task"] == "given"}
    assert (run.code, shown) == (2, {"x": "inner", "y": "inner", "a": "outer"}), run.output
    assert run.result("seen")["msg"] == IN_THE_MAIN_PROCESS
    assert "b : ok=0 changed=0 unreachable=0 failed=0 skipped=3" in run.output
    assert ("TASK [headed]" in run.stdout, "TASK [unheaded]" in run.stdout) == (True, False)
    assert "a : ok=2 changed=0 unreachable=0 failed=1 skipped=2 rescued=0 ignored=1" in run.output


@pytest.mark.every_core
def test_our_modules_are_loaded_with_pythons_cache_of_bytecode(ansible):
    script = (
        "from ansible.plugins.loader import init_plugin_loader; init_plugin_loader(); "
        "from ansible_collections.handoff.terraform.plugins.plugin_utils._state import model; print(model.__cached__)"
    )
    assert Path(ansible.run("python", "-c", script).stdout.strip()).is_file()
