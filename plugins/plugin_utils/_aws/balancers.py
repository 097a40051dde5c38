# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Waiting for AWS load balancers, which Terraform's provider does neither for health nor for draining."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .._common.errors import HandoffError
from .._common.log import Log
from .._state.model import Resource, State
from .balancer_apis import BalancerApi, ClassicBalancer, Health, Phase, TargetGroup
from .nearby import balancers_near
from .session import Login, Session, aws_errors
from .targets import Balancer, Target, instance_id, place_of, private_addresses, targets_of

__all__ = ["Balancers", "Progress", "Target", "targets_of", "wait_until_healthy", "wait_until_unused"]

Progress = Callable[[str], None]

_MARGIN = 300
"""Seconds added to what a balancer's settings need. A Network Load Balancer takes minutes to register a target."""
_LAG = 60
"""Seconds for which AWS may still report a target as it was before it was registered or started."""
_REMINDER = 30
_LONGEST_PAUSE = 5


class _Goal(NamedTuple):
    verb: str
    reached: tuple[Phase, ...]
    hopeless: tuple[Phase, ...]
    seconds_needed: Callable[[BalancerApi], float]
    advice: str


_HEALTHY = _Goal(
    "turn healthy",
    reached=(Phase.HEALTHY, Phase.UNCHECKED, Phase.IDLE),
    hopeless=(Phase.UNUSABLE, Phase.ABSENT),
    seconds_needed=lambda api: api.seconds_to_turn_healthy(),
    advice="Check that the machine runs in one of the balancer's zones, is registered, and answers its health check.",
)
_UNUSED = _Goal(
    "drain",
    reached=(Phase.ABSENT, Phase.UNUSABLE, Phase.IDLE),
    hopeless=(),
    seconds_needed=lambda api: api.seconds_to_drain(),
    advice="Check that nothing registers the machine again, and that the timeout is longer than the time to drain.",
)


def wait_until_healthy(
    targets: Iterable[Target], state: State, log: Log, progress: Progress, timeout: float | None = None
) -> None:
    """Wait until every target is healthy, or is in a group that checks nothing. `timeout` is in seconds."""
    Balancers(state, log).wait_until_healthy(targets, progress, timeout)


def wait_until_unused(
    targets: Iterable[Target], state: State, log: Log, progress: Progress, timeout: float | None = None
) -> None:
    """Wait until no target gets or serves requests. It deregisters nothing. `timeout` is in seconds."""
    Balancers(state, log).wait_until_unused(targets, progress, timeout)


class Balancers:
    """The balancers of one state. The region is each balancer's own, and the credentials are the environment's."""

    def __init__(self, state: State, log: Log) -> None:
        self._state = state
        self._log = log
        self._sessions: dict[str, Session] = {}
        self._apis: dict[Balancer, BalancerApi] = {}

    def health(self, targets: Iterable[Target]) -> dict[Target, Health]:
        members: dict[Balancer, list[Target]] = {}
        for target in targets:
            members.setdefault(target.balancer, []).append(target)
        found: dict[Target, Health] = {}
        for balancer, own in members.items():
            with aws_errors(f"read the health of {self._named(balancer)}"):
                found |= self._api(balancer).health(own)
        return found

    def search(self, machine: Resource) -> list[Target]:
        """Ask AWS in which balancers of its VPC a machine is registered or draining, whatever the state says."""
        names = {instance_id(machine), *private_addresses(self._state, machine)}
        with aws_errors(f"look for {machine.address} in the load balancers of its VPC"):
            nearby = balancers_near(machine, self._session(place_of(machine)[0]))
            return [target for balancer in nearby for target in self._api(balancer).members() if target.id in names]

    def register(self, target: Target) -> None:
        with aws_errors(f"register {target}"):
            self._api(target.balancer).register(target)

    def deregister(self, target: Target) -> None:
        with aws_errors(f"deregister {target}"):
            self._api(target.balancer).deregister(target)

    def wait_until_healthy(
        self, targets: Iterable[Target], progress: Progress, timeout: float | None
    ) -> dict[Target, Health]:
        found = self._wait(targets, _HEALTHY, progress, timeout)
        for target, health in found.items():
            if health.phase is not Phase.HEALTHY:
                progress(f"Not waiting for {target}, whose health AWS does not check: it is {health.text}.")
        return found

    def wait_until_unused(
        self, targets: Iterable[Target], progress: Progress, timeout: float | None
    ) -> dict[Target, Health]:
        return self._wait(targets, _UNUSED, progress, timeout)

    def _wait(
        self, targets: Iterable[Target], goal: _Goal, progress: Progress, timeout: float | None
    ) -> dict[Target, Health]:
        """Return once one round of calls finds every target at the goal, so that none has fallen back meanwhile."""
        targets = list(targets)
        start = time.monotonic()
        limits: dict[Balancer, float] = {}
        last_seen: dict[Target, tuple[Health, float]] = {}
        while True:
            elapsed = time.monotonic() - start
            found = self.health(targets)
            pending = {target: health for target, health in found.items() if health.phase not in goal.reached}
            if not pending:
                return found
            late = []
            for target, health in pending.items():
                if timeout is not None:
                    limit = timeout
                elif health.phase is Phase.ABSENT:
                    limit = _LAG  # The balancer itself may be gone, and its settings with it.
                elif (limit := limits.get(target.balancer, 0)) == 0:
                    limit = limits[target.balancer] = self._default_timeout(target.balancer, goal)
                if health.phase in goal.hopeless:
                    limit = min(limit, _LAG)
                if elapsed >= limit:
                    late.append(f"{target} did not {goal.verb} in {elapsed:.0f}s: it is {health.text}.")
                    continue
                before, said_at = last_seen.get(target, (None, 0))
                if health != before or elapsed - said_at >= _REMINDER:
                    progress(
                        f"Waiting for {target} to {goal.verb} ({elapsed:.0f}s of {limit:.0f}s): it is {health.text}."
                    )
                    last_seen[target] = health, elapsed
            if late:
                raise HandoffError(" ".join([*late, goal.advice]))
            time.sleep(min(0.5 + elapsed / 10, _LONGEST_PAUSE))

    def _default_timeout(self, balancer: Balancer, goal: _Goal) -> float:
        with aws_errors(f"read the settings of {self._named(balancer)}"):
            needed = goal.seconds_needed(self._api(balancer))
        self._log.vvv(f"By the settings of {self._named(balancer)}, a target takes up to {needed:.0f}s to {goal.verb}")
        return needed + _MARGIN

    def _api(self, balancer: Balancer) -> BalancerApi:
        if balancer not in self._apis:
            kind = ClassicBalancer if balancer.classic else TargetGroup
            self._apis[balancer] = kind(balancer, self._session(balancer.region))
        return self._apis[balancer]

    def _session(self, region: str) -> Session:
        if region not in self._sessions:
            self._sessions[region] = Session(Login(region=region or None))
        return self._sessions[region]

    def _named(self, balancer: Balancer) -> str:
        """Name a balancer, with its address if the state has it."""
        for resource in self._state.resources:
            if resource.type.endswith(("_elb", "_target_group")) and resource.attributes.get("id") == balancer.id:
                return f"{balancer} ({resource.address})"
        return str(balancer)
