# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What ECS and Application Auto Scaling say about services. Call these inside `aws_errors`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .session import error_code

_SERVICES_PER_CALL = 10
_TARGETS_PER_CALL = 50


class LiveService(NamedTuple):
    """What ECS says of a service. One that is not active has no count."""

    status: str
    desired_count: int | None = None
    """None when the service is not deployed."""


def short_name(name_or_arn: str) -> str:
    return name_or_arn.rpartition("/")[2]


def describe_services(ecs: Any, cluster: str, services: Sequence[str]) -> dict[str, LiveService]:
    """Return the deployment of each service, under the name or ARN that was asked for."""
    found: dict[str, LiveService] = {}
    for batch in _batches(services, _SERVICES_PER_CALL):
        try:
            answer = ecs.describe_services(cluster=cluster, services=batch)
        except ecs.exceptions.ClientError as error:
            match error_code(error):
                case "ClusterNotFoundException":
                    return dict.fromkeys(services, LiveService("NO_CLUSTER"))
                case "ServiceNotFoundException" if len(batch) == 1:
                    found[batch[0]] = LiveService("MISSING")
                case "ServiceNotFoundException":
                    # The error does not say which one is gone, and the others may be running.
                    for service in batch:
                        found |= describe_services(ecs, cluster, [service])
                case _:
                    raise
        else:
            found |= {service: _deployment(short_name(service), answer) for service in batch}
    return found


def _deployment(name: str, answer: dict[str, Any]) -> LiveService:
    """Find one service in an answer, which is in no order, and in which a deleted service keeps its last count."""
    failures = {
        failure.get("reason") for failure in answer.get("failures", []) if short_name(failure.get("arn", "")) == name
    }
    if unknown := failures - {"MISSING"}:
        raise HandoffError(f"ECS could not describe the service {name}, giving the reason {unknown.pop()}.")
    by_status = {entry.get("status"): entry for entry in answer.get("services", []) if entry.get("serviceName") == name}
    if active := by_status.get("ACTIVE"):
        if active.get("schedulingStrategy") == "DAEMON":
            raise HandoffError(
                f"The ECS service {name} is a DAEMON, which runs one task on each instance and has no count to keep. "
                "Leave its desired_count unset."
            )
        if "desiredCount" in active:
            return LiveService("ACTIVE", active["desiredCount"])
    elif by_status and by_status.keys() <= {"DRAINING", "INACTIVE"}:
        return LiveService(min(by_status))
    elif failures and not by_status:
        return LiveService("MISSING")
    raise HandoffError(f"ECS gave neither a count for the service {name} nor a known status. Check the endpoint.")


def scaling_bounds(autoscaling: Any, cluster: str, services: Sequence[str]) -> dict[str, tuple[int, int]]:
    """Return the least and greatest count of each service that has a scalable target, under its short name."""
    ids = [f"service/{short_name(cluster)}/{short_name(service)}" for service in services]
    return {
        short_name(target["ResourceId"]): (target["MinCapacity"], target["MaxCapacity"])
        for batch in _batches(ids, _TARGETS_PER_CALL)
        for page in autoscaling.get_paginator("describe_scalable_targets").paginate(
            ServiceNamespace="ecs", ScalableDimension="ecs:service:DesiredCount", ResourceIds=batch
        )
        for target in page["ScalableTargets"]
    }


def _batches(names: Sequence[str], size: int) -> Iterator[list[str]]:
    unique = list(dict.fromkeys(names))
    return (unique[start : start + size] for start in range(0, len(unique), size))
