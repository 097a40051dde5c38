# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""AWS's two APIs for load balancers, behind one interface. Call these inside `aws_errors`."""

from __future__ import annotations

import enum
import functools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .session import Session, error_code
from .targets import Balancer, Target, canonical

# A roll must outlast a spell of throttling. The SDK's pauses between these attempts add up to about a minute.
_ATTEMPTS = 10


class Phase(enum.Enum):
    """What a target's state and reason mean for someone who waits."""

    HEALTHY = enum.auto()
    UNCHECKED = enum.auto()
    """Registered in a group whose health checks are off."""
    IDLE = enum.auto()
    """Registered in a group that no listener uses."""
    NOT_HEALTHY = enum.auto()
    """Registered, and may yet turn healthy."""
    UNUSABLE = enum.auto()
    """Registered, but gets no requests until someone acts: stopped, say, or in a zone that the balancer lacks."""
    DRAINING = enum.auto()
    ABSENT = enum.auto()


class Health(NamedTuple):
    phase: Phase
    text: str
    """AWS's own state, reason and description."""

    @property
    def registered(self) -> bool:
        return self.phase not in (Phase.DRAINING, Phase.ABSENT)


def patient_client(session: Session, service: str) -> Any:
    return session.client(service, retries={"mode": "standard", "total_max_attempts": _ATTEMPTS})


def check_account(session: Session, wanted: str, subject: str) -> None:
    """Refuse another account's credentials, to which every target would look drained."""
    if wanted and (ours := patient_client(session, "sts").get_caller_identity()["Account"]) != wanted:
        raise HandoffError(
            f"The state has {subject} in the account {wanted}, but the AWS credentials are for {ours}. "
            "Set AWS_PROFILE to a profile of that account."
        )


class BalancerApi(ABC):
    """The calls for one balancer."""

    service: str
    not_found: str
    """The error code for a balancer that does not exist."""

    def __init__(self, balancer: Balancer, session: Session) -> None:
        self.balancer = balancer
        self._session = session
        self._client = patient_client(session, self.service)

    def health(self, targets: Sequence[Target]) -> dict[Target, Health]:
        with self._unless_gone():
            return self._health(targets)
        text = f"{self.not_found}: the balancer does not exist in {self._client.meta.region_name}"
        return dict.fromkeys(targets, Health(Phase.ABSENT, f"unused ({text})"))

    def members(self) -> list[Target]:
        """Return the targets that are registered or draining."""
        with self._unless_gone():
            return self._members()
        return []

    @abstractmethod
    def seconds_to_turn_healthy(self) -> float: ...

    @abstractmethod
    def seconds_to_drain(self) -> float: ...

    @abstractmethod
    def register(self, target: Target) -> None: ...

    @abstractmethod
    def deregister(self, target: Target) -> None: ...

    @abstractmethod
    def _health(self, targets: Sequence[Target]) -> dict[Target, Health]: ...

    @abstractmethod
    def _members(self) -> list[Target]: ...

    @contextmanager
    def _unless_gone(self) -> Iterator[None]:
        """Leave the block quietly if the balancer does not exist."""
        try:
            yield
        except self._client.exceptions.ClientError as error:
            # An ARN of another account is refused as invalid.
            if error_code(error) in (self.not_found, "ValidationError"):
                self._check_account()
            if error_code(error) != self.not_found:
                raise

    def _check_account(self) -> None:
        check_account(self._session, self.balancer.account, str(self.balancer))


class TargetGroup(BalancerApi):
    """A target group of an Application, Network or Gateway Load Balancer."""

    service = "elbv2"
    not_found = "TargetGroupNotFound"

    def seconds_to_turn_healthy(self) -> float:
        group = self._settings
        one_check = group.get("HealthCheckIntervalSeconds", 30) + group.get("HealthCheckTimeoutSeconds", 5)
        slow_start = self._attributes.get("slow_start.duration_seconds", 0)
        return float(one_check * group.get("HealthyThresholdCount", 5)) + float(slow_start)

    def seconds_to_drain(self) -> float:
        delay = self._attributes.get("deregistration_delay.timeout_seconds", 300)
        if_unhealthy = self._attributes.get("target_health_state.unhealthy.draining_interval_seconds", 0)
        return max(float(delay), float(if_unhealthy))

    def register(self, target: Target) -> None:
        self._client.register_targets(TargetGroupArn=self.balancer.id, Targets=[self._described(target)])

    def deregister(self, target: Target) -> None:
        self._client.deregister_targets(TargetGroupArn=self.balancer.id, Targets=[self._described(target)])

    def _health(self, targets: Sequence[Target]) -> dict[Target, Health]:
        reports = {(target.id, target.port or self._port()): report for target, report in self._listing()}
        unlisted = {"State": "unused", "Reason": "Target.NotRegistered", "Description": "It is not registered"}
        return {
            target: self._judge(target, reports.get((target.id, target.port or self._port()), unlisted))
            for target in targets
        }

    def _members(self) -> list[Target]:
        return [target for target, _ in self._listing()]

    def _listing(self) -> Iterator[tuple[Target, dict[str, str]]]:
        # The whole list takes one call, has the draining targets too, and cannot fail on an instance that has gone.
        for item in self._client.describe_target_health(TargetGroupArn=self.balancer.id)["TargetHealthDescriptions"]:
            yield (
                Target(self.balancer, canonical(item["Target"]["Id"]), item["Target"].get("Port")),
                item["TargetHealth"],
            )

    def _judge(self, target: Target, report: dict[str, str]) -> Health:
        description = report.get("Description", "")
        match report["State"], report.get("Reason"):
            case "healthy", _:
                phase = Phase.HEALTHY
            case ("draining", _) | (_, "Target.DeregistrationInProgress"):
                phase = Phase.DRAINING
            case _, "Target.NotRegistered":
                phase = Phase.ABSENT
            case _, "Target.HealthCheckDisabled":
                phase = Phase.UNCHECKED
            # A target in a zone that the balancer lacks has this reason too.
            case _, "Target.NotInUse" if "not configured to receive traffic" in description or not self._settings.get(
                "LoadBalancerArns"
            ):
                phase = Phase.IDLE
            case "unused", _:
                phase = Phase.UNUSABLE
            case _:
                phase = Phase.NOT_HEALTHY
        text = _wording(report["State"], report.get("Reason"), description)
        if phase in (Phase.IDLE, Phase.UNCHECKED) and target.id.startswith("i-") and not self._is_running(target.id):
            return Health(Phase.UNUSABLE, f"{text}, and the instance is not running")
        return Health(phase, text)

    def _is_running(self, instance: str) -> bool:
        filters = [
            {"Name": "instance-id", "Values": [instance]},
            {"Name": "instance-state-name", "Values": ["running"]},
        ]
        return bool(patient_client(self._session, "ec2").describe_instances(Filters=filters)["Reservations"])

    def _described(self, target: Target) -> dict[str, Any]:
        described = {
            "Id": target.id,
            "Port": target.port or self._port(),
            "AvailabilityZone": target.zone,
            "QuicServerId": target.quic_server_id,
        }
        return {name: value for name, value in described.items() if value}

    def _port(self) -> int | None:
        return self._settings.get("Port")

    @functools.cached_property
    def _settings(self) -> dict[str, Any]:
        return dict(self._client.describe_target_groups(TargetGroupArns=[self.balancer.id])["TargetGroups"][0])

    @functools.cached_property
    def _attributes(self) -> dict[str, str]:
        answer = self._client.describe_target_group_attributes(TargetGroupArn=self.balancer.id)
        return {item["Key"]: item["Value"] for item in answer["Attributes"] if item.get("Value")}


class ClassicBalancer(BalancerApi):
    service = "elb"
    not_found = "LoadBalancerNotFound"

    def __init__(self, balancer: Balancer, session: Session) -> None:
        super().__init__(balancer, session)
        self._check_account()  # Another account may have a balancer of the same name.

    def seconds_to_turn_healthy(self) -> float:
        answer = self._client.describe_load_balancers(LoadBalancerNames=[self.balancer.id])
        check = answer["LoadBalancerDescriptions"][0].get("HealthCheck", {})
        return float((check.get("Interval", 30) + check.get("Timeout", 5)) * check.get("HealthyThreshold", 10))

    def seconds_to_drain(self) -> float:
        answer = self._client.describe_load_balancer_attributes(LoadBalancerName=self.balancer.id)
        draining = answer["LoadBalancerAttributes"].get("ConnectionDraining", {})
        return float(draining.get("Timeout", 300)) if draining.get("Enabled") else 0

    def register(self, target: Target) -> None:
        self._client.register_instances_with_load_balancer(**self._naming(target))

    def deregister(self, target: Target) -> None:
        # A stopped instance is reported as stopped whether or not it is registered.
        with suppress(self._client.exceptions.InvalidEndPointException):
            self._client.deregister_instances_from_load_balancer(**self._naming(target))

    def _health(self, targets: Sequence[Target]) -> dict[Target, Health]:
        return {target: self._health_of(target) for target in targets}

    def _members(self) -> list[Target]:
        reports = self._client.describe_instance_health(LoadBalancerName=self.balancer.id)["InstanceStates"]
        return [Target(self.balancer, report["InstanceId"]) for report in reports]

    def _health_of(self, target: Target) -> Health:
        # One instance that AWS does not know fails the whole call, so each gets its own.
        try:
            reports = self._client.describe_instance_health(**self._naming(target))["InstanceStates"]
        except self._client.exceptions.InvalidEndPointException:
            reports = []
        report = next((item for item in reports if item["InstanceId"] == target.id), None)
        if report is None:
            return Health(Phase.ABSENT, "unknown to the balancer: it is not registered, or is terminated")
        # Only the description tells these cases apart. A draining instance is still InService.
        description = report.get("Description", "")
        if "deregistration" in description:
            phase = Phase.DRAINING
        elif "not currently registered" in description:
            phase = Phase.ABSENT
        elif report["State"] == "InService":
            phase = Phase.HEALTHY
        elif any(sign in description for sign in ("stopped state", "terminated state", "not configured to route")):
            phase = Phase.UNUSABLE
        else:
            phase = Phase.NOT_HEALTHY
        return Health(phase, _wording(report["State"], report.get("ReasonCode"), description))

    def _naming(self, target: Target) -> dict[str, Any]:
        return {"LoadBalancerName": self.balancer.id, "Instances": [{"InstanceId": target.id}]}


def _wording(state: str, *details: str | None) -> str:
    said = ": ".join(detail.rstrip(".") for detail in details if detail and detail != "N/A")
    return f"{state} ({said})" if said else state
