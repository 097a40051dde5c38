"""The puppet role with the real agent and server. The autosign gem and the installers are stand-ins."""

import json

import pytest

from support.programs import listening, require, serve
from support.sandbox import serve_sandbox

pytestmark = pytest.mark.slow

SERVER = "puppet.test"
NO_METADATA = "facts : { blocklist : [ ec2_metadata, ec2_userdata, az_metadata, gce, cloud ] }"
MANIFEST = """
file { '/etc/trusted.json':
  content => inline_template('<%= JSON.dump([@trusted["certname"], @trusted["extensions"], @environment]) %>'),
}
if $trusted['extensions']['pp_role'] == 'broken' { exec { '/bin/false': } }
"""
SIGN_WITH_TOKEN = 'openssl req -noout -text | grep -q "challengePassword *:token-secret-for-$1$"'
START = (
    "java -Xmx1g -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djruby.lib=/usr/share/jruby/lib"
    " -jar /usr/share/puppetserver/puppetserver.jar"
    " --config /etc/puppet/puppetserver/conf.d --bootstrap-config /etc/puppet/puppetserver/services.d"
)


@pytest.fixture(scope="module")
def server(network, tmp_path_factory):
    require("puppetserver", "install Debian's puppetserver and puppet-agent")
    folder = tmp_path_factory.mktemp("puppetserver")
    with serve_sandbox(folder) as server:
        server.write("/etc/facter/facter.conf", NO_METADATA)
        settings = f"[main]\ncertname = {SERVER}\nkeylength = 2048\n[server]\nautosign = /usr/local/bin/sign\n"
        server.write("/etc/puppet/puppet.conf", settings)
        server.write("/usr/local/bin/sign", f"#!/bin/sh\n{SIGN_WITH_TOKEN}\n", 0o755)
        server.write("/usr/local/bin/autosign", '#!/bin/sh\n[ "$(id -u)" = 0 ] && echo "token-secret-for-$4"\n', 0o755)
        for environment in ("production", "staging"):
            server.write(f"/etc/puppet/code/environments/{environment}/manifests/site.pp", MANIFEST)
        quick = "product.check-for-updates: false\njruby-puppet: {max-active-instances: 1, compile-mode: off}"
        server.write("/etc/puppet/puppetserver/conf.d/test.conf", quick)
        server.sh(f"sed -i s/0.0.0.0/{server.address}/ /etc/puppet/puppetserver/conf.d/webserver.conf")
        server.sh("install -d -o puppet /run/puppetserver")
        command = server.command("runuser", "-u", "puppet", "--", *START.split())
        with serve(command, ready=lambda: listening(8140, server.address), log=folder / "server.log", timeout=400):
            yield server


@pytest.fixture
def machine(new_machine, server):
    """Its agent is off the PATH until an installer has run."""
    machine = new_machine("msiexec")
    machine.write("/etc/facter/facter.conf", NO_METADATA)
    # A new agent's first run stalls for 30 seconds on a reused connection to this server.
    machine.write("/etc/puppet/puppet.conf", "[main]\nhttp_keepalive_timeout = 0\nkeylength = 2048\n")
    machine.sh(f"mv /usr/bin/puppet /opt/puppet; echo {server.address} {SERVER} >> /etc/hosts")
    return machine


@pytest.fixture
def run_puppet(run_role, machine, server):
    login = {name: value for name, value in server.variables.items() if name != "ansible_user"}

    def run(arguments, *options, **more):
        arguments = {"server": SERVER, "server_user": "deploy", **arguments}
        return run_role("puppet", machine, arguments, *options, others={SERVER: login}, **more)

    return run


def test_a_node_is_signed_by_its_token_and_converges(machine, run_puppet, downloads, calls):
    arguments = {
        "certname": "Web-1.Shop",
        "environment": "staging",
        "extension_requests": {"pp_role": 'web: "é"', "pp_cost_center": 42, "pp_preshared_key": True},
        "open_source": False,
        "installer_url": f"{downloads.url}/install-puppet.sh",
        "installer_ca": downloads.certificate,
    }
    assert run_puppet(arguments, "--check").changed == ["Install the agent"]
    assert calls(machine) == []

    run = run_puppet(arguments)
    assert "Run the agent" in run.changed
    assert calls(machine) == ["install-puppet --puppet-service-ensure stopped"]
    name, extensions, environment = json.loads((machine / "/etc/trusted.json").read_text())
    assert (name, environment) == ("web-1.shop", "staging")
    assert extensions == {"pp_role": 'web: "é"', "pp_cost_center": "42", "pp_preshared_key": "true"}
    assert f"server = {SERVER}" in (machine / "/etc/puppet/puppet.conf").read_text()
    assert machine.exposing("token-secret") == []
    assert "token-secret" not in run.output

    assert run_puppet(arguments).changed == []
    assert calls(machine) == []

    assert "'stagign' not found on server" in run_puppet(arguments | {"environment": "stagign"}, check=False).errors


def test_a_server_without_autosign_is_named(machine, server, run_puppet):
    machine.sh("/opt/stand_ins/install-puppet.sh")
    server.sh("mv /usr/local/bin/autosign /opt")
    try:
        errors = run_puppet({"skip_install": True}, check=False).errors
    finally:
        server.sh("mv /opt/autosign /usr/local/bin")
    assert f"{SERVER} made no autosign token" in errors
    assert "autosign: not found" in errors


def test_windows_reports_a_failed_resource(machine, run_puppet, downloads, calls, windows):
    downloads.trust(machine)
    arguments = {"extension_requests": {"pp_role": "broken"}, "installer_url": f"{downloads.url}/msiexec"}
    run = run_puppet(arguments, variables=windows(machine), check=False)
    assert calls(machine) == ["msiexec /qn /norestart /i puppet-agent.msi PUPPET_AGENT_STARTUP_MODE=Manual"]
    assert run.result("Run the agent")["rc"] == 6
    assert json.loads((machine / "/etc/trusted.json").read_text()) == ["sandbox", {"pp_role": "broken"}, "production"]


def test_windows_installs_the_enterprise_agent(machine, run_puppet, downloads, calls, windows):
    machine.sh("ln -s /usr/bin/curl /usr/local/bin/curl.exe")
    machine.write("/opt/puppet", "#!/bin/sh\necho reached the agent >&2; exit 1\n", 0o755)
    arguments = {"open_source": False, "installer_url": f"{downloads.url}/install-puppet.ps1"}
    run = run_puppet(arguments | {"installer_ca": downloads.certificate}, variables=windows(machine), check=False)
    assert calls(machine) == ["install-puppet stopped"]
    assert "reached the agent" in run.errors
