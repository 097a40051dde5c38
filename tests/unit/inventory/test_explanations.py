import pytest

from support.states import ec2, resource


def lines_of(run, host):
    return [line.removeprefix(f"{host}: ") for line in run.verbose if line.startswith(f"{host}: ")]


def test_a_host_is_explained_with_what_was_passed_over(listed, tmp_path):
    run = listed(
        ec2("gate", public_ip="192.0.2.7"),
        resource("aws_eip", "gate", instance="i-gate", public_ip="192.0.2.8"),
        ec2("db", private_ip="192.0.2.2", tags={"Name": "orders", "db_password": "canary"}),
        resource("ansible_host", "db", name="main", variables={"ansible_host": "192.0.2.2", "ansible_user": "ops"}),
        hostnames=["tag:Hostname"],
        bastion={"host": "gate", "user": "jump"},
    )
    assert lines_of(run, "main") == [
        f"it is aws_instance.db of {tmp_path.name}/default, in {tmp_path}/terraform.tfstate",
        "name: main, from ansible_host.db",
        "address: 192.0.2.2, from ansible_host.db",
        "user: ops, from ansible_host.db",
        "key: not set by this inventory",
        "route: through the bastion gate at 192.0.2.8 (user jump), from the option bastion",
        "passed over: the name orders, from its Name tag",
        "passed over: the hostnames entry tag:Hostname, for which it has no value",
        "passed over: public_ip of connect_via, for which it has no value",
        "passed over: the tags db_password, which look like secrets",
    ]
    assert {
        "address: 192.0.2.8, from public_ip of aws_eip.gate",
        "route: direct",
        "passed over: its other addresses, 192.0.2.1 (private_ip)",
        "passed over: 192.0.2.7, which it no longer has",
    } < set(lines_of(run, "gate"))
    assert "ansible_host.db is no host" not in run.output


def test_a_password_and_a_key_that_is_given_whole_are_hidden(listed):
    variables = {"ansible_ssh_pass": "canary", "ansible_private_key_file": "-----BEGIN PRIVATE KEY-----\ncanary"}
    run = listed(resource("ansible_host", "a", name="a", variables=variables))
    assert {"key: hidden, from ansible_host.a", "password: hidden, from ansible_host.a"} < set(lines_of(run, "a"))
    assert "canary" not in run.output


@pytest.mark.parametrize(
    ("other", "options", "line"),
    [
        (resource("acme_box", "x"), {}, "acme_box.x is no host: the type is not that of a known machine"),
        (ec2("x", mode="data"), {}, "data.aws_instance.x is no host: a data source"),
        (resource("aws_autoscaling_group", "x"), {}, "x is no host: it stands for machines that cannot be listed"),
        (resource("ansible_group", "x", name="x"), {}, "ansible_group.x is no host: this type only gives groups"),
        (ec2("x", old=1), {"machine_types": {"aws_instance": {"skip_if": "old"}}}, "x is no host: a template"),
        (ec2("x", tags={"a": "b"}), {"exclude_tags": {"a": "b"}}, "is left out: it matches exclude_tags"),
    ],
)
def test_why_a_resource_is_no_host(listed, other, options, line):
    assert line in listed(ec2("app", private_ip="192.0.2.2"), other, **options).output
