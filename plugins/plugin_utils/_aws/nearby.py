# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which load balancers could hold a machine, according to AWS."""

from __future__ import annotations

from .._state.model import Resource
from .balancer_apis import check_account, patient_client
from .session import Session
from .targets import Balancer, instance_id, place_of


def balancers_near(machine: Resource, session: Session) -> list[Balancer]:
    """Return the target groups of the machine's VPC, and the classic balancers of its region."""
    region, account = place_of(machine)
    check_account(session, account, machine.address)
    filters = [{"Name": "instance-id", "Values": [instance_id(machine)]}]
    reservations = patient_client(session, "ec2").describe_instances(Filters=filters)["Reservations"]
    # A terminated instance has no VPC, and its address may be another machine's by now.
    if not (vpc := reservations and reservations[0]["Instances"][0].get("VpcId")):
        return []
    groups = patient_client(session, "elbv2").get_paginator("describe_target_groups").paginate()
    classics = patient_client(session, "elb").get_paginator("describe_load_balancers").paginate()
    ids = [group["TargetGroupArn"] for group in groups.search("TargetGroups") if group.get("VpcId") == vpc]
    ids += classics.search("LoadBalancerDescriptions[].LoadBalancerName")
    return [Balancer(one, region) for one in ids]
