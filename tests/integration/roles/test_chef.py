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


def meaning(path, text):
    return json.loads(text) if path.endswith(".json") else [line.split() for line in text.splitlines() if line]


@pytest.mark.parametrize("arguments", [pytest.param(RUN_LIST, id="run list"), pytest.param(POLICY, id="policyfile")])
def test_does_what_the_provisioner_did(arguments, new_machine, run_role, run_provisioner, downloads, calls, tmp_path):
    (tmp_path / "ec2.json").write_text("{}")
    arguments = arguments | {"ohai_hints": [str(tmp_path / "ec2.json")]}
    reference, machine = new_machine(), new_machine()
    for each in (reference, machine):
        each.write("/var/chef-server/node-web-1", "")
        if "recreate_client" in arguments:
            each.write("/var/chef-server/client-web-1", "")
    run_provisioner("chef", reference, arguments)
    downloads.trust(machine)

    run = run_role("chef", machine, arguments | {"installer_url": f"{downloads.url}/install-chef.sh"})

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


@pytest.mark.every_core
def test_a_node_is_set_up_once(new_machine, run_role, downloads, calls, tmp_path):
    machine = new_machine()
    downloads.trust(machine)
    arguments = RUN_LIST | {"installer_url": f"{downloads.url}/install-chef.sh", "log_to_file": True}
    arguments["node_name"] = "web-1.shop"
    arguments["server_url"] = 'https://chef.test/#{x}"/'

    assert "Install Chef" in run_role("chef", machine, arguments, "--check").changed
    assert (calls(machine), machine.files("/etc/chef")) == ([], {})

    assert "Run chef-client" in run_role("chef", machine, arguments).changed
    assert "1/10 resources" in (tmp_path / "logfiles/web-1.shop").read_text()
    assert r'chef_server_url "https://chef.test/\#{x}\"/"' in (machine / "/etc/chef/client.rb").read_text()
    calls(machine)

    again = run_role("chef", machine, arguments)
    assert again.changed == []
    assert [call.split(" -")[0] for call in calls(machine)] == [
        "knife vault show passwords db",
        "knife vault show passwords mail",
        "chef-client",
    ]
    assert not any(secret in again.output for secret in SECRETS)


@pytest.mark.parametrize(
    ("server_has", "message"), [("client-web-1", "set chef_recreate_client"), ("down", "Connection refused")]
)
def test_the_user_key_goes_after_a_failure(server_has, message, new_machine, run_role, calls):
    machine = new_machine("knife", "chef-client")
    machine.write(f"/var/chef-server/{server_has}", "")
    assert message in run_role("chef", machine, PLAIN, check=False).errors
    assert not (machine / "/etc/chef/admin.pem").exists()
    assert not any("delete" in call or call.startswith("chef-client") for call in calls(machine))


@pytest.mark.parametrize(
    ("statuses", "retries", "runs", "succeeds"),
    [([35], 0, 1, True), ([35, 37, 213, 0], 2, 3, True), ([213, 0, 1], 5, 2, True), ([1, 0], 5, 1, False)],
)
def test_exit_codes(statuses, retries, runs, succeeds, new_machine, run_role, calls):
    machine = new_machine("chef-client")
    machine.write("/var/chef-statuses", "".join(f"{status}\n" for status in statuses))
    arguments = PLAIN | {"skip_register": True, "max_retries": retries, "wait_for_retry": 0}
    assert "Run chef-client" in run_role("chef", machine, arguments, check=succeeds).changed
    assert calls(machine) == ["chef-client -j /etc/chef/first-boot.json -E _default"] * runs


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
