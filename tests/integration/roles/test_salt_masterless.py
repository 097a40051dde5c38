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
    assert {"Install Salt", "Delete files that are no longer in the states", "Upload the pillar"} <= set(first.changed)
    assert (calls(machine), machine.files("/srv")) == ([], before)

    run = run_role("salt_masterless", machine, arguments, core="2.16")
    assert "Run salt-call" in run.changed
    assert calls(machine) == ["install-salt -P stable 3008"]
    assert (machine / "/etc/shop-motd").read_text() == "pillar-secret\n"
    assert sorted(machine.files("/srv/salt")) == ["/srv/salt/motd.sls", "/srv/salt/top.sls"]
    assert machine.exposing("pillar-secret") == []
    assert "pillar-secret" not in run.output

    assert run_role("salt_masterless", machine, arguments, core="newest").changed == []
    assert calls(machine) == []


def test_failures_are_shown_and_a_minion_file_sets_the_roots(machine, run_cases, run_role, ansible):
    """These share a machine, because the first salt-call on a machine compiles Salt."""
    machine.sh("/opt/stand_ins/install-salt.sh")
    machine.write("/srv/salt/failing.sls", "disk:\n  test.fail_without_changes\n")
    machine.write("/srv/salt/unrendered.sls", "{{ no_such_name }}")
    cases = {
        "failing": (machine, TREE | {"custom_state": "failing"}),
        "excused": (machine, TREE | {"custom_state": "failing", "no_exit_on_failure": True}),
        "unrendered": (machine, TREE | {"custom_state": "unrendered"}),
    }
    runs = run_cases("salt_masterless", cases, tasks_from="apply")
    for run, code, message in zip(
        runs.values(), [1, 0, 1], ["disk: Failure!", "disk: Failure!", "Rendering SLS"], strict=True
    ):
        assert (run.code, message in run.result("Report the states that failed")["msg"]) == (code, True), run.errors

    machine.write("/opt/states/top.sls", "base:\n  '*': [motd]\n")
    machine.write("/opt/states/motd.sls", MOTD.replace("shop-motd", "other-motd"))
    ansible.write("minion", {"file_roots": {"base": ["/opt/states"]}})
    arguments = TREE | {"minion_config_file": "minion", "salt_call_args": """pillar='{"greeting": "from arguments"}'"""}
    run_role("salt_masterless", machine, arguments)
    assert (machine / "/etc/other-motd").read_text() == "from arguments\n"


def test_a_missing_salt_is_never_excused(machine, run_role):
    arguments = TREE | {"no_exit_on_failure": True, "disable_sudo": True, "remote_state_tree": "/home/deploy/states"}
    assert "salt-call: not found" in run_role("salt_masterless", machine, arguments, check=False).errors
    assert machine.sh("stat -c %U /home/deploy/states/top.sls") == "deploy\n"
