"""The chef role against recording stand-ins for Chef's programs, with Terraform 0.13 as the reference."""

import json

import pytest

SECRETS = ("user-secret", "bag-secret", "client-secret", "vault-secret")
NODE = {
    "node_name": "web-1",
    "server_url": "https://chef.test/organizations/shop",
    "user_name": "admin",
    "user_key": "-----BEGIN KEY-----\nuser-secret\n-----END KEY-----\n",
}
PLAIN = NODE | {"run_list": ["role[web]"], "skip_install": True}
RUN_LIST = NODE | {
    "run_list": ["role[web]", "recipe[shop::app]"],
    "environment": "staging",
    "attributes_json": json.dumps({"app": {"port": 80, "tls": True, "motd": "it's é"}, "run_list": ["replaced"]}),
    "version": "16.18.0",
    "channel": "current",
    "recreate_client": True,
    "fetch_chef_certificates": True,
    "vault_json": json.dumps({"passwords": ["db", "mail"]}),
    "secret_key": "bag-secret",
    "client_options": ["chef_license 'accept'", "verbose_logging false"],
    "ssl_verify_mode": "verify_peer",
    "disable_reporting": False,
    "http_proxy": "http://127.0.0.1:9",
    "https_proxy": "http://127.0.0.1:9",
    "no_proxy": ["127.0.0.1", "chef.test"],
}
POLICY = NODE | {
    "use_policyfile": True,
    "policy_name": "shop",
    "policy_group": "live",
    "named_run_list": "deploy",
    "vault_json": json.dumps({"keys": "api"}),
    "disable_reporting": True,
}
CONVERGE = "chef-client -j /etc/chef/first-boot.json -E _default"
# The statuses of chef-client, max_retries, the runs that must happen, and whether the role must succeed.
EXIT_CODES = {
    "reboot": ([35], 0, 1, True),
    "out_of_retries": ([35, 37, 213, 0], 2, 3, True),
    "retried": ([213, 0, 1], 5, 2, True),
    "failed": ([1, 0], 5, 1, False),
}


def meaning(path, text):
    return json.loads(text) if path.endswith(".json") else [line.split() for line in text.splitlines() if line]


@pytest.fixture
def set_up_like_the_provisioner(new_machine, run_role, run_provisioner, calls):
    """Runs Terraform's provisioner on a new machine and the role on the given one, and compares the two."""

    def compare(machine, arguments, core):
        reference = new_machine()
        for each in (reference, machine):
            each.write(f"/var/chef-server/node-{arguments['node_name']}", "")
            if "recreate_client" in arguments:
                each.write(f"/var/chef-server/client-{arguments['node_name']}", "")
        run_provisioner("chef", reference, {name: it for name, it in arguments.items() if name != "installer_url"})

        run = run_role("chef", machine, arguments, core=core)

        assert "Run chef-client" in run.changed
        assert calls(machine) == calls(reference)
        ours, theirs = (
            {path: meaning(path, text) for path, (_, text) in each.files("/etc/chef").items()}
            for each in (machine, reference)
        )
        assert ours == theirs
        assert "/etc/chef/admin.pem" not in ours
        assert reference.exposing(*SECRETS) == ["/etc/chef/client.pem"]
        assert machine.exposing(*SECRETS) == []
        assert not any(secret in run.output for secret in SECRETS)

    return compare


@pytest.fixture
def machine(new_machine, downloads):
    machine = new_machine()
    downloads.trust(machine)
    return machine


@pytest.fixture
def files(downloads, ansible):
    """The arguments that name an installer and a file on the controller."""
    return {"installer_url": f"{downloads.url}/install-chef.sh", "ohai_hints": [str(ansible.write("ec2.json", "{}"))]}


def test_a_node_with_a_run_list_is_set_up_once(machine, files, set_up_like_the_provisioner, run_role, calls, tmp_path):
    arguments = RUN_LIST | files | {"node_name": "web-1.shop", "log_to_file": True}

    assert "Install Chef" in run_role("chef", machine, arguments, "--check").changed
    assert (calls(machine), machine.files("/etc/chef")) == ([], {})

    set_up_like_the_provisioner(machine, arguments, "2.16")
    assert "1/10 resources" in (tmp_path / "logfiles/web-1.shop").read_text()

    again = run_role("chef", machine, arguments, core="newest")
    assert again.changed == []
    assert [call.split(" -")[0] for call in calls(machine)] == [
        "knife vault show passwords db",
        "knife vault show passwords mail",
        "chef-client",
    ]
    assert not any(secret in again.output for secret in SECRETS)


def test_a_node_with_a_policyfile(machine, files, set_up_like_the_provisioner):
    set_up_like_the_provisioner(machine, POLICY | files, "newest")


def test_a_registration_that_fails_or_is_skipped(new_machine, run_cases, calls):
    taken, down, skipped = (new_machine("knife", "chef-client") for _ in range(3))
    taken.write("/var/chef-server/client-web-1", "")
    down.write("/var/chef-server/down", "")
    unregistered = PLAIN | {"skip_register": True, "server_url": 'https://chef.test/#{x}"/'}

    runs = run_cases("chef", {"taken": (taken, PLAIN), "down": (down, PLAIN), "skipped": (skipped, unregistered)})

    assert [run.code for run in runs.values()] == [1, 1, 0]
    assert "set chef_recreate_client" in runs["taken"].errors
    assert "Connection refused" in runs["down"].errors
    for machine in (taken, down):
        assert not (machine / "/etc/chef/admin.pem").exists()
        assert not any("delete" in call or call.startswith("chef-client") for call in calls(machine))
    assert calls(skipped) == [CONVERGE]
    assert r'chef_server_url "https://chef.test/\#{x}\"/"' in (skipped / "/etc/chef/client.rb").read_text()


def test_exit_codes(new_machine, run_cases, calls):
    cases = {}
    for name, (statuses, retries, _, _) in EXIT_CODES.items():
        machine = new_machine("chef-client")
        machine.write("/var/chef-statuses", "".join(f"{status}\n" for status in statuses))
        cases[name] = (machine, PLAIN | {"max_retries": retries, "wait_for_retry": 0})

    runs = run_cases("chef", cases, tasks_from="converge")

    for name, (_, _, count, succeeds) in EXIT_CODES.items():
        machine, _ = cases[name]
        assert (runs[name].code == 0, calls(machine)) == (succeeds, [CONVERGE] * count), name
        assert "Run chef-client" in runs[name].changed, name


@pytest.mark.slow
def test_windows(new_machine, run_role, downloads, calls, windows):
    machine = new_machine("icacls")
    variables = windows(machine)
    arguments = NODE | {"run_list": [], "vault_json": {"keys": "api"}}
    arguments["installer_url"] = f"{downloads.url}/install-chef.ps1"
    # PowerShell on Linux has no drive C.
    paths = ["-e", "_chef_folder=/chef _chef_gem=/opt/chef/embedded/bin/gem"]

    assert "SSL" in run_role("chef", machine, arguments, *paths, variables=variables, check=False).errors
    downloads.trust(machine)
    machine.write("/var/chef-statuses", "35\n")
    run = run_role("chef", machine, arguments, *paths, variables=variables)

    as_user = "-c /chef/client.rb -u admin --key /chef/admin.pem"
    assert calls(machine) == [
        "install-chef -v latest -c stable proxy=",
        "icacls /chef /inheritance:r /grant:r *S-1-5-18:(OI)(CI)F *S-1-5-32-544:(OI)(CI)F",
        f"knife node show web-1 {as_user}",
        f"knife client show web-1 {as_user}",
        f"knife client create web-1 -d -f /chef/client.pem {as_user}",
        "gem install chef-vault",
        f"knife vault update keys api -C web-1 -M client {as_user}",
        "chef-client -j /chef/first-boot.json -E _default",
    ]
    assert sorted(machine.files("/chef")) == ["/chef/client.pem", "/chef/client.rb", "/chef/first-boot.json"]
    assert "user-secret" not in run.output
    assert run_role("chef", machine, arguments, *paths, variables=variables).changed == []
