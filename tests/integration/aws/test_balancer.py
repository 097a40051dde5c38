"""The module balancer. No test connects to a machine, whose addresses moto has made up."""

import json

import pytest

from support.balancer import aws_client
from support.states import resource, state_of, write_state

CYCLE = ["draining", "unused", "initial", "healthy"]


def task(name, state, timeout=None, **keywords):
    return {"name": name, "handoff.terraform.balancer": {"state": state, "timeout": timeout}, **keywords}


def new_state(*resources, refresh=True):
    """Return tasks that change the state, as an apply would."""
    copy = {"content": json.dumps(state_of(*resources)), "dest": "terraform.tfstate", "mode": "600"}
    tasks = [{"ansible.builtin.copy": copy, "delegate_to": "localhost", "run_once": True}]
    return tasks + [{"ansible.builtin.meta": "refresh_inventory"}] * refresh


def play(ansible, resources, tasks, hosts="all", inventory=None, **options):
    write_state(ansible.folder, *resources)
    config = ansible.configure(state_file="terraform.tfstate", **(inventory or {}))
    # With this, a connection to a machine fails before it is made.
    unreachable = {"ansible_ssh_executable": "/bin/false"}
    plays = [{"hosts": hosts, "gather_facts": False, "vars": unreachable, "tasks": tasks}]
    return ansible.playbook(plays, inventory=config, **options)


def history(aws, balancer, member):
    return [event.state for event in aws.timeline if (event.balancer, event.id) == (balancer, member)]


@pytest.mark.every_core
def test_a_change_in_place(ansible, aws, estate):
    web, other = estate.instance("web"), estate.instance("other")
    group, by_ip, classic = estate.group("web"), estate.group("ip", TargetType="ip"), estate.classic(web)
    attachments = [estate.attach(group, web), estate.attach(by_ip, web, "private_ip", 81), estate.attach(group, other)]
    assert len(aws.healthy(estate.value(group))) == 2
    aws.seconds_to_drain = aws.seconds_to_turn_healthy = 1
    tasks = [
        task("would drain", "drained", check_mode=True),
        task("serves already", "serving"),
        task("drain", "drained"),
        task("drained already", "drained", delegate_to="localhost"),
        task("would serve", "serving", check_mode=True),
        task("serve", "serving", "1m"),
    ]
    for one in tasks:
        one["environment"] = {"AWS_ENDPOINT_URL": aws.url}
    closed = {"AWS_ENDPOINT_URL": "http://127.0.0.1:9"}
    run = play(ansible, [web, other, classic, *attachments], tasks, hosts="web", env=closed)

    assert [run.result(one["name"])["changed"] for one in tasks] == [True, False, True, False, True, True]
    for balancer, by in [(group, "id"), (by_ip, "private_ip"), (classic, "id")]:
        assert history(aws, estate.value(balancer), estate.value(web, by)) == ["initial", "healthy", *CYCLE]
    assert aws.history(estate.value(other)) == ["initial", "healthy"]
    assert {one["health"] for one in run.result("serve")["targets"]} == {"healthy", "InService"}
    assert not any("progress" in one["health"] for one in run.result("drain")["targets"])
    assert f"web: Waiting for {estate.value(web)} in the" in run.stderr


def test_a_replaced_machine_serves_only_once_terraform_has_attached_it(ansible, aws, estate):
    old, new, before, after = estate.instance("web"), estate.instance("web"), estate.group("a"), estate.group("b")
    tasks = [
        task("drain", "drained"),
        *new_state(new, before, refresh=False),
        task("stale", "serving", ignore_errors=True),
        {"ansible.builtin.meta": "refresh_inventory"},
        task("not attached yet", "drained"),
        task("held", "serving", ignore_errors=True),
        *new_state(new, before, estate.attachment(after, new)),
        task("serve", "serving"),
    ]
    run = play(ansible, [old, estate.attach(before, old, port=8080), estate.attach(before, old, port=8081)], tasks)

    assert [one["port"] for one in run.result("drain")["targets"]] == [8080, 8081]
    assert "meta: refresh_inventory" in run.result("stale")["msg"]
    assert (run.result("not attached yet")["changed"], run.result("not attached yet")["targets"]) == (False, [])
    assert "put the role handoff.terraform.switch before" in run.result("held")["msg"]
    assert (aws.healthy(estate.value(before)), aws.healthy(estate.value(after))) == ([], [estate.value(new)])


def test_a_machine_is_not_drained_because_the_state_lacks_its_attachment(ansible, aws, estate):
    machines = draining, by_ip, in_classic = [estate.instance(name) for name in ("draining", "by_ip", "in_classic")]
    group, ip_group, aws.seconds_to_drain = estate.group("web"), estate.group("ip", TargetType="ip"), 3600
    estate.attach(group, draining, port=81)
    estate.elbv2.deregister_targets(
        TargetGroupArn=estate.value(group), Targets=[{"Id": estate.value(draining), "Port": 81}]
    )
    estate.attach(ip_group, by_ip, "private_ip")
    classic = estate.classic(in_classic)
    run = play(ansible, machines, [task("drain", "drained", 0, ignore_errors=True)])

    assert "did not drain in 0s: it is draining" in run.result("drain", "draining")["msg"]
    assert f"but AWS has {estate.value(by_ip, 'private_ip')} port 80 in" in run.result("drain", "by_ip")["msg"]
    assert f"classic load balancer {estate.value(classic)}. Move" in run.result("drain", "in_classic")["msg"]
    assert aws.healthy(estate.value(ip_group)) == [estate.value(by_ip, "private_ip")]


def test_what_fails(ansible, aws, estate):
    sick, group = estate.instance("sick"), estate.group("web")
    aws.is_sick = lambda _id: True
    name = estate.value(group).split("/")[1]
    scaling = aws_client("autoscaling", aws.url, "eu-west-1")
    scaling.create_launch_configuration(LaunchConfigurationName=name, ImageId="ami-12345678", InstanceType="t3.nano")
    scaling.create_auto_scaling_group(
        AutoScalingGroupName=name, LaunchConfigurationName=name, MinSize=1, MaxSize=1, AvailabilityZones=["eu-west-1a"]
    )
    resources = [
        sick,
        estate.attach(group, sick),
        resource("hcloud_server", "far", id="1", name="far", ipv4_address="192.0.2.1"),
        resource("aws_autoscaling_group", "pool", name=name, arn="arn:aws:autoscaling:eu-west-1:123456789012:x"),
    ]
    aws.denied = {"DeregisterTargets"}
    tasks = [
        task("serve", "serving", "1s", ignore_errors=True),
        task("typo", "drained", "soon", ignore_errors=True),
        task("denied", "drained", ignore_errors=True),
    ]
    run = play(ansible, resources, tasks, hosts="all:localhost", inventory={"autoscaling": True})

    said = {line["host"]: line["result"]["msg"] for line in run.results if line["task"] == "serve"}
    assert f"{estate.value(sick)} in the target group {name} did not turn healthy" in said["sick"]
    assert "Target.ResponseCodeMismatch: Health checks failed with these codes: [502]" in said.pop("sick")
    assert "no EC2 instance" in said.pop("far")
    assert "no host of the inventory" in said.pop("localhost")
    assert ["registers its members itself" in message for message in said.values()] == [True]
    assert "not a duration" in run.result("typo", "sick")["msg"]
    assert "elasticloadbalancing:DeregisterTargets. Access is denied" in run.result("denied", "sick")["msg"]
    assert "draining" not in aws.history(estate.value(sick))
