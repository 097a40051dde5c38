# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The members of a state's Auto Scaling groups, which the state itself does not hold."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from .._common.errors import HandoffError
from .._common.log import Log
from .._state.model import Resource, State
from .session import Login, Session, aws_errors

_GROUPS_PER_CALL = 50
_INSTANCES_PER_CALL = 200


def members(state: State, log: Log) -> list[Resource]:
    """Return each instance in service, with its group's module, type and name, and an `aws_instance`'s attributes."""
    by_region: dict[str, dict[str, Resource]] = defaultdict(dict)
    for group in state.resources:
        if group.managed and group.type == "aws_autoscaling_group":
            by_region[_arn_part(group, 3)][group.attributes.get("name") or group.attributes["id"]] = group
    found = []
    for region, groups in by_region.items():
        with aws_errors(f"list the members of the Auto Scaling groups in {region or 'the default region'}"):
            session = Session(Login(region=region or None))
            owners = dict(_in_service(session.client("autoscaling"), groups, log))
            found += [_member(owners[item["InstanceId"]], item) for item in _instances(session.client("ec2"), owners)]
    return sorted(found, key=lambda member: member.address)


def _arn_part(group: Resource, position: int) -> str:
    parts = str(group.attributes.get("arn")).split(":")
    return parts[position] if len(parts) > position else ""


def _in_service(client: Any, groups: dict[str, Resource], log: Log) -> Iterator[tuple[str, Resource]]:
    unseen = dict(groups)
    for names in _batches(list(groups), _GROUPS_PER_CALL):
        pages = client.get_paginator("describe_auto_scaling_groups").paginate(AutoScalingGroupNames=names)
        for live in pages.search("AutoScalingGroups"):
            group = unseen.pop(live["AutoScalingGroupName"])
            if (account := live["AutoScalingGroupARN"].split(":")[4]) != (_arn_part(group, 4) or account):
                raise HandoffError(
                    f"{group.address} is in the account {_arn_part(group, 4)}, but the AWS credentials are for "
                    f"{account}, which has a group of the same name. Set AWS_PROFILE to the group's account."
                )
            for instance in live["Instances"]:
                if instance["LifecycleState"] == "InService":
                    yield instance["InstanceId"], group
                else:
                    log.vvv(f"{instance['InstanceId']} of {group.address} is left out: {instance['LifecycleState']}")
    for name, group in unseen.items():
        log.warning(
            f"AWS has no Auto Scaling group {name} ({group.address}) in {client.meta.region_name}, so it adds no "
            "hosts. Either it was deleted, or the credentials are for another account."
        )


def _instances(client: Any, owners: dict[str, Resource]) -> Iterator[dict[str, Any]]:
    # A filter, unlike InstanceIds, does not fail on an instance that has just gone.
    for ids in _batches(list(owners), _INSTANCES_PER_CALL):
        pages = client.get_paginator("describe_instances").paginate(Filters=[{"Name": "instance-id", "Values": ids}])
        yield from pages.search("Reservations[].Instances[?State.Name != 'terminated'][]")


def _batches(items: list[str], size: int) -> Iterator[list[str]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def _member(group: Resource, instance: dict[str, Any]) -> Resource:
    hidden = _sensitive_tags(group)
    tags = {tag["Key"]: tag["Value"] for tag in instance.get("Tags", ())}
    interfaces = sorted(instance.get("NetworkInterfaces", ()), key=lambda item: item["Attachment"]["DeviceIndex"])
    attributes = {
        "id": instance["InstanceId"],
        "ami": instance.get("ImageId"),
        "autoscaling_group_name": group.attributes.get("name"),
        "availability_zone": instance["Placement"]["AvailabilityZone"],
        "instance_state": instance["State"]["Name"],
        "instance_type": instance.get("InstanceType"),
        "ipv6_addresses": [item["Ipv6Address"] for card in interfaces for item in card.get("Ipv6Addresses", ())],
        "key_name": instance.get("KeyName"),
        "private_dns": instance.get("PrivateDnsName"),
        "private_ip": instance.get("PrivateIpAddress"),
        "public_dns": instance.get("PublicDnsName"),
        "public_ip": instance.get("PublicIpAddress"),
        "region": _arn_part(group, 3),
        "subnet_id": instance.get("SubnetId"),
        "tags": tags,
        "tags_all": tags,
        "vpc_security_group_ids": [item["GroupId"] for item in instance.get("SecurityGroups", ())],
    }
    sensitive = tuple((name, key) for name in ("tags", "tags_all") for key in hidden if key in tags)
    return Resource(group.module, True, group.type, group.name, instance["InstanceId"], attributes, sensitive)


def _sensitive_tags(group: Resource) -> list[str]:
    """Return the keys of the tags to hide: all or none, since `tag` is a set, which Terraform marks whole."""
    marked = any(location[:1] == ("tag",) for location in group.sensitive)
    return [tag["key"] for tag in group.attributes.get("tag") or ()] if marked else []
