"""The habitat role against recording stand-ins for hab and systemctl, with Terraform 0.13 as the reference."""

SECRETS = ("ring-secret", "ctl-secret", "builder-secret", "gateway-secret", "toml-secret", "box-secret")
UNIT = "/etc/systemd/system/shop.service"
APP = {
    "name": "private/app",
    "topology": "leader",
    "strategy": "at-once",
    "channel": "beta",
    "url": "https://builder.test",
    "group": "live",
    "user_toml": '[db]\npassword = "toml-secret"\n',
    "service_key": "BOX-SEC-1\napp.live@shop-20200101\n\nbox-secret",
    "binds": ["cache:redis.default"],
    "bind": [{"alias": "db", "service": "postgresql", "group": "live"}],
    "application": "unused",
    "environment": "unused",
}
EVERYTHING = {
    "accept_license": True,
    "version": "1.6.0",
    "service_name": "shop",
    "permanent_peer": True,
    "listen_gossip": "127.0.0.1:9638",
    "listen_http": "127.0.0.1:9631",
    "url": "https://builder.test",
    "channel": "stable",
    "events": "events.default",
    "organization": "shop",
    "http_disable": True,
    "auto_update": True,
    "peer": "--peer one.test",
    "peers": ["two.test", "three.test:9000"],
    "ring_key": "ring",
    "ring_key_content": "SYM-SEC-1\nring-20200101\n\nring-secret",
    "ctl_secret": "ctl-secret",
    "builder_auth_token": "builder-secret",
    "gateway_auth_token": "gateway-secret",
    "service": [APP, {"name": "core/redis"}],
}


def test_does_what_the_provisioner_did_and_repeats_only_changes(
    new_machine, run_role, run_provisioner, downloads, calls
):
    reference, machine = new_machine("systemctl"), new_machine("systemctl")
    run_provisioner("habitat", reference, EVERYTHING)
    downloads.trust(machine)
    arguments = EVERYTHING | {"installer_url": f"{downloads.url}/install-habitat.sh"}

    assert "Start the unit" in run_role("habitat", machine, arguments | {"service": [APP]}, "--check").changed
    assert (calls(machine), machine.files("/hab", "/etc/systemd")) == ([], {})

    run = run_role("habitat", machine, arguments, core="2.16")

    # Terraform loads services in no fixed order.
    ours, theirs = set(calls(machine)), set(calls(reference))
    assert ours - theirs == {"systemctl daemon-reload", "systemctl restart shop"}
    assert theirs - ours == {"systemctl start shop"}
    ours, theirs = ({path: text for path, (_, text) in each.files("/hab").items()} for each in (machine, reference))
    assert theirs.items() <= ours.items()
    assert ours.keys() - theirs.keys() == {
        "/hab/sup/default/tokens.env",
        "/hab/user/app/.handoff-load-v1",
        "/hab/user/redis/.handoff-load-v1",
    }
    ours, theirs = (set((each / UNIT).read_text().splitlines()) for each in (machine, reference))
    assert ours - theirs == {"EnvironmentFile=/hab/sup/default/tokens.env"}
    tokens = (machine / "/hab/sup/default/tokens.env").read_text().splitlines()[1:]
    assert theirs - ours == {f'Environment="{token}"' for token in tokens}
    assert {UNIT, "/var/log/commands"} <= set(reference.exposing(*SECRETS))
    assert machine.exposing(*SECRETS) == []
    assert not any(secret in run.output for secret in SECRETS)

    assert run_role("habitat", machine, arguments, core="newest").changed == []
    assert calls(machine) == []

    run_role("habitat", machine, arguments | {"listen_ctl": "127.0.0.1:1", "service": [{"name": "private/app"}]})
    assert calls(machine)[2:] == [
        "systemctl restart shop",
        "hab pkg install private/app",
        "hab svc load private/app --remote-sup 127.0.0.1:1 --force",
    ]


def test_an_unmanaged_supervisor_outlives_the_run_and_is_waited_for(new_machine, run_role, calls):
    machine = new_machine("hab")
    arguments = {"accept_license": True, "skip_install": True, "service_type": "unmanaged", "peers": ["one.test"]}
    arguments["service"] = [{"name": "core/redis"}]
    run_role("habitat", machine, arguments, core="newest")
    assert calls(machine)[-3:] == [
        "hab sup run --peer one.test",
        "hab pkg install core/redis",
        "hab svc load core/redis",
    ]
    assert "sleep\0infinity" in machine.sh("cat /proc/[0-9]*/cmdline || true")
    assert run_role("habitat", machine, arguments, core="2.16").changed == []
