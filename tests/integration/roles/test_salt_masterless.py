"""The salt_masterless role against the real salt-call."""

import pytest

from support.programs import require

MOTD = (
    "/etc/shop-motd:\n  file.managed:\n    - contents_pillar: greeting\n    - mode: '0600'\n    - show_changes: false\n"
)
TREE = {"local_state_tree": "my states", "skip_bootstrap": True}


@pytest.fixture
def machine(new_machine, ansible):
    machine = new_machine()
    (machine / "/opt/salt-call").symlink_to(require("salt-call", "run `make test`"))
    ansible.write("my states/top.sls", "base:\n  '*': [motd]\n")
    ansible.write("my states/motd.sls", MOTD)
    return machine


@pytest.fixture
def salted(machine):
    machine.sh("/opt/stand_ins/install-salt.sh")
    return machine


@pytest.mark.every_core
def test_states_and_pillar_are_mirrored_and_applied(machine, run_role, ansible, downloads, calls):
    ansible.write("pillar/top.sls", "base:\n  '*': [words]\n")
    ansible.write("pillar/words.sls", "greeting: pillar-secret\n")
    ansible.write("my states/.git/config", "")
    ansible.write("my states/formula/.git/config", "")
    machine.write("/srv/salt/old/it's gone.sls", "")
    machine.write("/srv/salt/motd.sls/was-a-folder", "")
    before = machine.files("/srv")
    downloads.trust(machine)
    arguments = {
        "local_state_tree": "my states",
        "local_pillar_roots": "pillar",
        "installer_url": f"{downloads.url}/install-salt.sh",
        "bootstrap_args": "-P stable 3008",
    }

    first = run_role("salt_masterless", machine, arguments | {"local_state_tree": "pillar"}, "--check")
    assert {"Install Salt", "Delete what has left the states", "Upload the pillar"} <= set(first.changed)
    assert (calls(machine), machine.files("/srv")) == ([], before)

    run = run_role("salt_masterless", machine, arguments)
    assert "Run salt-call" in run.changed
    assert calls(machine) == ["install-salt -P stable 3008"]
    assert (machine / "/etc/shop-motd").read_text() == "pillar-secret\n"
    assert sorted(machine.files("/srv/salt")) == ["/srv/salt/motd.sls", "/srv/salt/top.sls"]
    assert machine.exposing("pillar-secret") == []
    assert "pillar-secret" not in run.output

    assert run_role("salt_masterless", machine, arguments).changed == []
    assert calls(machine) == []


@pytest.mark.parametrize(
    ("state", "message", "carry_on"),
    [
        ("disk:\n  test.fail_without_changes\n", "disk: Failure!", False),
        ("disk:\n  test.fail_without_changes\n", "disk: Failure!", True),
        ("{{ no_such_name }}", "Rendering SLS", False),
    ],
)
def test_a_failure_is_shown(state, message, carry_on, salted, run_role, ansible):
    ansible.write("my states/broken.sls", state)
    arguments = TREE | {"custom_state": "broken", "no_exit_on_failure": carry_on}
    run = run_role("salt_masterless", salted, arguments, check=carry_on)
    assert message in run.result("Stop at what failed")["msg"]


def test_a_minion_file_sets_the_roots(salted, run_role, ansible):
    salted.write("/opt/states/top.sls", "base:\n  '*': [motd]\n")
    salted.write("/opt/states/motd.sls", MOTD.replace("shop-motd", "other-motd"))
    ansible.write("minion", {"file_roots": {"base": ["/opt/states"]}})
    arguments = TREE | {"minion_config_file": "minion", "salt_call_args": """pillar='{"greeting": "from arguments"}'"""}
    run_role("salt_masterless", salted, arguments)
    assert (salted / "/etc/other-motd").read_text() == "from arguments\n"


def test_a_missing_salt_is_never_excused(machine, run_role):
    arguments = TREE | {"no_exit_on_failure": True, "disable_sudo": True, "remote_state_tree": "/home/deploy/states"}
    assert "salt-call: not found" in run_role("salt_masterless", machine, arguments, check=False).errors
    assert machine.sh("stat -c %U /home/deploy/states/top.sls") == "deploy\n"
