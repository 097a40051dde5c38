import json

import pytest

from support.sshd import inventory_of
from support.steps import read_tree, run_steps, statuses, step, write_tree


def steps_with(module, **arguments):
    """A way to make tasks of the module that differ only in when they are due."""
    return lambda keywords=None, **more: step(module, keywords, **(arguments | more))


@pytest.mark.parametrize("module", ["remote_exec", "local_exec"])
def test_when_a_step_is_due(ansible, machine, module):
    argument = "inline" if module == "remote_exec" else "command"
    folder = machine.home if module == "remote_exec" else ansible.folder
    write_tree(folder, {"made [1].txt": ""})
    task = steps_with(module, **{argument: "echo ran >> log"})
    expected = {
        "failure": (task(once="a", **{argument: "false"}), "failed"),
        "check mode": (task({"check_mode": True}, once="a"), "changed"),
        "first": (task(once="a"), "changed"),
        "second": (task(once="a", **{argument: "other text"}), "ok"),
        "checked when done": (task({"check_mode": True}, once="a"), "ok"),
        "replaced, or an image": (task({"vars": {"tf_id": "{{ 'other' }}"}}, once="a"), "changed"),
        "triggered": (task(once="a", triggers={"x": "hush", "y": 2}, stream=True), "changed"),
        "same triggers": (task(once="a", triggers={"y": 2, "x": "hush"}), "ok"),
        "adopted": (task({"vars": {"handoff_adopt": "true"}}, once="b"), "ok"),
        "after adoption": (task(once="b"), "ok"),
        "adoption needs once": (task({"vars": {"handoff_adopt": True}}), "changed"),
        "each item": (task({"loop": [1, 2, 1]}, once="c"), "changed"),
        "creates": (task(creates="made [1].txt"), "ok"),
        "creates pattern": (task(creates="made *"), "ok"),
        "removes": (task(removes="absent", once="d"), "ok"),
        "both due": (task(creates="absent", removes="~", once="d"), "changed"),
    }
    run = run_steps(ansible, machine, {name: each for name, (each, _) in expected.items()})
    assert statuses(run) == {name: status for name, (_, status) in expected.items()}
    assert (folder / "log").read_text() == "ran\n" * 7
    assert (run.result("second")["rc"], run.result("second")["stdout"]) == (0, "")
    markers = read_tree(folder / (".local/state" if module == "remote_exec" else ".ansible") / "handoff/once")
    assert {(json.loads(text)["version"], "hush" in text) for text, _mode in markers.values()} == {(1, False)}


def test_markers_of_this_version_stay_valid(ansible, machine):
    name = ".local/state/handoff/once/f3afc98fbfb9fd85afc56199b220b23adff73a1aee9c6a0e5c448c90188eb748"
    triggers = "74234e98afe7498fb5daf1f36ac2d78acc339464f950703b8c019892f982b90b"
    text = '{"version": %d, "once": "a", "machine": "id-web", "triggers": "' + triggers + '"}\n'
    task = {"copy": step("file", content="C", destination="t", once="a")}
    assert statuses(run_steps(ansible, machine, task)) == {"copy": "changed"}
    assert read_tree(machine.home) == {"t": "C", name: (text % 1, 0o600)}
    (machine.home / "t").unlink()
    assert statuses(run_steps(ansible, machine, task)) == {"copy": "ok"}
    write_tree(machine.home, {name: text % 2})
    assert "newer release" in run_steps(ansible, machine, task).result("copy")["msg"]
    assert not (machine.home / "t").exists()


@pytest.mark.every_core
def test_a_delegate_runs_it_once_for_each_machine(ansible, machine):
    inventory = inventory_of(leader=machine)
    inventory["all"]["hosts"] |= {
        name: {"tf_id": name, "ansible_host": "127.0.0.1", "ansible_port": 9} for name in "ab"
    }
    join = step("remote_exec", {"delegate_to": "leader"}, inline="echo {{ inventory_hostname }} >> log", once="join")
    replace_leader = {"ansible.builtin.add_host": {"name": "leader", "tf_id": "from-an-image"}}
    note = step("local_exec", command="echo {{ tf_id }} >> notes", once="note")
    play = {"hosts": "a,b", "gather_facts": False, "tasks": [join, join, replace_leader, join, note, note]}
    ansible.playbook([play], inventory=ansible.write("hosts.yml", inventory))
    assert sorted((machine.home / "log").read_text().split()) == ["a", "a", "b", "b"]
    assert sorted((ansible.folder / "notes").read_text().split()) == ["a", "b"]
