"""Which balancers a state puts a machine in."""

import pytest

from ansible_collections.handoff.terraform.plugins.plugin_utils._aws.targets import Balancer, Target, targets_of
from ansible_collections.handoff.terraform.plugins.plugin_utils._state.model import Resource, State

ARN = "arn:aws:elasticloadbalancing:eu-west-1:123456789012:targetgroup/web/0123"
GROUP = Balancer(ARN, "eu-west-1", "123456789012")
CLASSIC = Balancer("old", "eu-west-1", "123456789012")


def made(kind, managed=True, **attributes):
    return Resource("", managed, kind, "it", None, attributes)


def attachment(member, kind="aws_lb_target_group_attachment", **more):
    return made(kind, target_group_arn=ARN, target_id=member, **more)


def found(machine, *resources):
    return targets_of(State(list(resources), {}), machine)


WEB = made(
    "aws_instance",
    id="i-1",
    arn="arn:aws:ec2:eu-west-1:123456789012:instance/i-1",
    subnet_id="subnet-1",
    private_ip="10.0.0.1",
    secondary_private_ips=["10.0.0.2"],
    ipv6_addresses=["2001:db8::1"],
)


@pytest.mark.parametrize(
    ("resources", "targets"),
    [
        ([attachment("i-1", port=None), attachment("i-1", port=81)], [Target(GROUP, "i-1"), Target(GROUP, "i-1", 81)]),
        ([attachment("i-1", "aws_alb_target_group_attachment", port="80")], [Target(GROUP, "i-1", 80)]),
        ([attachment("10.0.0.2", availability_zone="all")], [Target(GROUP, "10.0.0.2", None, "all")]),
        ([attachment("2001:DB8:0::1")], [Target(GROUP, "2001:db8::1")]),
        (
            [
                attachment("10.0.1.1"),
                made("aws_network_interface", id="eni-1", private_ips=["10.0.1.1"]),
                made("aws_network_interface_attachment", instance_id="i-1", network_interface_id="eni-1"),
            ],
            [Target(GROUP, "10.0.1.1")],
        ),
        ([made("aws_elb_attachment", elb="old", instance="i-1")], [Target(CLASSIC, "i-1")]),
        (
            [made("aws_elb", name="old", instances=["i-1"]), made("aws_elb_attachment", elb="old", instance="i-1")],
            [Target(CLASSIC, "i-1")],
        ),
        ([attachment("i-2"), attachment("10.0.0.11"), made("aws_elb", name="old", instances=None)], []),
        ([made("aws_elb", managed=False, name="old", instances=["i-1"])], []),
    ],
)
def test_memberships(resources, targets):
    assert found(WEB, *resources) == targets


@pytest.mark.parametrize(("vpc", "count"), [("vpc-1", 1), ("vpc-2", 0)])
def test_the_same_address_in_another_vpc_is_another_machine(vpc, count):
    network = [made("aws_subnet", id="subnet-1", vpc_id="vpc-1"), made("aws_lb_target_group", arn=ARN, vpc_id=vpc)]
    assert len(found(WEB, attachment("10.0.0.1"), *network)) == count


def test_the_same_address_in_another_region_or_cloud_is_another_machine():
    far = made("aws_instance", id="i-9", private_ip="10.0.0.1", availability_zone="us-west-2-lax-1a")
    assert found(far, attachment("10.0.0.1")) == []
    assert found(made("linode_instance", id="1", private_ip="10.0.0.1"), attachment("10.0.0.1")) == []


def test_a_spot_request_is_known_by_its_instance():
    spot = made("aws_spot_instance_request", id="sir-1", spot_instance_id="i-1")
    assert found(spot, attachment("i-1")) == [Target(GROUP, "i-1")]
