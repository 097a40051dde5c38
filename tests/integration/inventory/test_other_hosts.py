"""Hosts that are no machine resources: declared ones, those in outputs, and members of Auto Scaling groups."""

import os

import boto3
import pytest

from support.sshd import write_program
from support.states import marked, resource, write_state


def declared(label, kind="ansible_host", **attributes):
    return resource(kind, label, **attributes)


def test_the_provider_of_ansible(listed):
    variables = {"ansible_port": "2222", "peers": '["a"]'}
    run = listed(
        declared("h", name="www.example.com", groups=["web"], variables=variables),
        declared("g", "ansible_group", name="prod", children=["web", "idle"], variables={"tier": "1"}),
        declared("all", "ansible_group", name="all", children=None, variables={"site": "a"}),
    )
    host = run.hosts["www.example.com"]
    assert host.items() >= (variables | {"tier": "1", "site": "a", "ansible_host": "www.example.com"}).items()
    assert (run.json["prod"]["children"], run.stderr) == (["web", "idle"], "")


@pytest.mark.every_core
def test_sensitive_variables_reach_a_play_and_no_listing(ansible, tmp_path):
    secrets = {"pin": "S3cret {{ 6 * 7 }}\n", "peers": '["S3cret {{ 6 * 7 }}"]', "code": "[S3cret]"}
    write_state(
        tmp_path / "sync",
        declared("h", name="h", groups=["web"], variables=secrets, record=marked(("variables",))),
        declared(
            "g", "ansible_group", name="web", variables={"shared": "S3cret"}, record=marked(("variables", "shared"))
        ),
    )
    shaping = {"groups": {"seen": "code is search('^.S3')"}, "compose": {"copy": "code"}}
    config = ansible.configure("sync/terraform.yml", decode_json=True, **shaping)
    listing = ansible.inventory(config, "--export", "-vvv")
    assert ("S3cret" in listing.output, "'seen'" in listing.stdout.replace('"', "'")) == (False, True)
    stored = ansible.write("listing.json", listing.stdout[listing.stdout.index("\n{\n") :])
    script = ansible.write("stored", f"#!/bin/sh\ncat {stored}\n")
    script.chmod(0o755)
    show = {"name": "show", "debug": {"msg": ["{{ pin }}", "{{ peers }}", "{{ copy }}", "{{ shared }}"]}}
    for inventory in (config, script):
        run = ansible.playbook([{"hosts": "h", "gather_facts": False, "tasks": [show]}], inventory=inventory)
        assert run.result("show", "h")["msg"] == [secrets["pin"], ["S3cret {{ 6 * 7 }}"], "[S3cret]", "S3cret"]


def test_an_output_address_of_a_known_machine_makes_no_twin(estate):
    run = estate(hosts_from_outputs=["web_ips", "k8s_nodes"])
    assert (len(run.hosts), run.stderr) == (11, "")
    assert run.groups["web_ips"] == ["web-0", "web-1", "web-2"]
    assert run.hosts["web-0"]["ansible_host"] == "203.0.113.197"
    assert run.hosts["k8s-master"]["id"] == run.hosts["k8s-master"]["tf_id"]


def test_members_of_auto_scaling_groups_in_their_own_regions(listed, ansible, moto):
    groups, expected = [], {}
    for region, size in (("eu-north-1", 2), ("sa-east-1", 1)):
        compute, scaling = (boto3.client(name, region, endpoint_url=moto) for name in ("ec2", "autoscaling"))
        compute.create_launch_template(LaunchTemplateName="members", LaunchTemplateData={"ImageId": "ami-12c6146b"})
        scaling.create_auto_scaling_group(
            AutoScalingGroupName="members",
            LaunchTemplate={"LaunchTemplateName": "members", "Version": "1"},
            MinSize=0,
            MaxSize=5,
            DesiredCapacity=size + 1,
            AvailabilityZones=[f"{region}a"],
            Tags=[{"Key": "Role", "Value": "worker", "PropagateAtLaunch": True}],
        )
        (live,) = scaling.describe_auto_scaling_groups(AutoScalingGroupNames=["members"])["AutoScalingGroups"]
        resting, *serving = (instance["InstanceId"] for instance in live["Instances"])
        scaling.enter_standby(
            InstanceIds=[resting], AutoScalingGroupName="members", ShouldDecrementDesiredCapacity=True
        )
        groups.append(declared(region[:2], "aws_autoscaling_group", name="members", arn=live["AutoScalingGroupARN"]))
        expected |= {f"{region[:2]}-{instance}": f"{region}a" for instance in serving}

    ansible.env["AWS_ENDPOINT_URL"] = moto
    ansible.env["PATH"] = f"{write_program(ansible.folder / 'aws', 'exit 1').parent}{os.pathsep}{os.environ['PATH']}"
    run = listed(*groups, autoscaling=True, tunnel="instance_connect", connect_via="private_ip")
    for host in run.hosts.values():
        target = f"--instance-id {host['tf_id']} --remote-port %p --region {host['tf_zone'][:-1]}"
        assert target in host["ansible_ssh_common_args"]
    assert {name: host["tf_zone"] for name, host in run.hosts.items()} == expected
    assert sorted(run.groups["tag_Role_worker"]) == sorted(expected)
    assert "Set `autoscaling: true`" in listed(*groups).output
