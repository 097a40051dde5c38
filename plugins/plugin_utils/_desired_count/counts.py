# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The rule: keep the live count within its bounds, and fall back only for a service that is not deployed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from .._aws.ecs import describe_services, scaling_bounds, short_name
from .._aws.session import Session, aws_errors
from .._common.errors import HandoffError, listing
from .._common.log import Log
from .._sources.options import read_source_options
from .._state.model import Resource
from .mistakes import describe, meant_by_address, meant_by_name
from .options import Options
from .project import ServiceProject
from .terms import Service, is_address, named_service, recorded_service, service_pattern


class Count(NamedTuple):
    desired_count: int
    live_count: int | None
    status: str
    reason: str
    service: str
    cluster: str | None
    region: str | None


def desired_counts(terms: Sequence[str], options: Options, base: Path, log: Log) -> list[Count]:
    """Return one count for each term, in order, with the states that the options name."""
    return Counter(options, lambda: read_projects(options, base, log), log).counts(terms)


def read_projects(options: Options, base: Path, log: Log) -> list[ServiceProject]:
    from .._sources.reader import read_states

    return [ServiceProject(*reading) for reading in read_states(read_source_options(options.source, base), log)]


class Counter:
    """Applies the rule. `read_projects` is called only for an address, or for a service that ECS does not have."""

    def __init__(self, options: Options, read_projects: Callable[[], list[ServiceProject]], log: Log) -> None:
        self._options, self._read_projects, self._log = options, read_projects, log

    @cached_property
    def _projects(self) -> list[ServiceProject]:
        return self._read_projects()

    def counts(self, terms: Sequence[str]) -> list[Count]:
        """Return one count for each term, in order."""
        services = [self._service(term) for term in terms]
        clusters: dict[tuple[str | None, str | None], list[Service]] = defaultdict(list)
        for known in filter(None, services):
            clusters[known.region, known.cluster].append(known)
        found: dict[Service, Count] = {}
        for members in clusters.values():
            found.update(zip(members, _count_cluster(members, self._options), strict=True))
        counts = []
        for term, service in zip(terms, services, strict=True):
            count = found[service] if service else self._unrecorded(term)
            if count.live_count is None and not is_address(term):
                count = self._check_name(count)
            self._log.vvv(f"ECS service {count.service} is {count.status}: {count.desired_count} ({count.reason})")
            counts.append(count)
        return counts

    def _service(self, term: str) -> Service | None:
        """Return the service that a term means, or None for an address that has none yet."""
        region = self._options.login.region
        if not is_address(term):
            return named_service(term, self._options.cluster, region)
        found = [one for project in self._projects for one in project.find(term, region)]
        if len(found) > 1:
            raise HandoffError(
                f"{term} means several services: {listing(resource.address for resource, _ in found)}. "
                "Give a term for each, and read one state at a time."
            )
        return found[0][1] if found else None

    def _unrecorded(self, address: str) -> Count:
        check_declared(address, self._projects)
        absence = f"The ECS service {address} is not in the state"
        if self._options.must_exist is None:
            if not service_pattern(address).managed:
                # A data source describes a service that exists, even before it is first read.
                raise HandoffError(f"{absence}. Correct the address, or give the service's name and cluster.")
            meant = [resource for project in self._projects for resource in meant_by_address(address, project)]
            _refuse_slip(absence, meant, "Correct the address, or add a moved block")
        desired, reason = _fallback(absence, self._options)
        return Count(desired, None, "NOT_IN_STATE", reason, address, None, None)

    def _check_name(self, count: Count) -> Count:
        """Compare a service that ECS does not have with those of the state."""
        if self._options.must_exist is not None:
            return count
        absence = f"The ECS service {count.service} is not deployed in the cluster {count.cluster} in {count.region}"
        try:
            projects = self._projects
        except HandoffError as error:
            # A name needs no project, and a first deployment has no state.
            self._log.warning(f"{absence}, so its count is {count.desired_count}. No state confirms that: {error}")
            return count
        for service in (recorded_service(resource) for project in projects for resource in project.services):
            place = short_name(service.name), short_name(service.cluster or "default"), service.region
            if place == (count.service, count.cluster, count.region):
                # Either it was deleted, or these are another account's credentials, which AWS refuses for an ARN.
                return _count_cluster([service], self._options)[0]
        meant = [resource for project in projects for resource in meant_by_name(count.service, project)]
        _refuse_slip(absence, meant, "Correct the name, cluster or region, or give that address")
        return count


def check_declared(address: str, projects: Sequence[ServiceProject]) -> None:
    """Refuse an address that none of the configurations has."""
    advice = [project.why_undeclared(address) for project in projects]
    if advice and all(advice):
        raise HandoffError(f"The configuration has no {address}. {advice[0]}")


def _refuse_slip(absence: str, meant: list[Resource], fix: str) -> None:
    if meant:
        raise HandoffError(
            f"{absence}, but the state has {listing(map(describe, meant))}. {fix}. "
            "If this really is a new service, set must_exist to false for its first deployment."
        )


def _count_cluster(services: list[Service], options: Options) -> list[Count]:
    named_cluster, region = services[0].cluster, services[0].region
    cluster, names = named_cluster or "default", [service.name for service in services]
    subject = f"{listing(map(short_name, names))} in the ECS cluster {short_name(cluster)}"
    with aws_errors(f"describe {subject}"):
        session = Session(options.login._replace(region=region))
        ecs = session.client("ecs", endpoint=options.endpoint)
        region = ecs.meta.region_name
        live_services = describe_services(ecs, cluster, names)
    running = [name for name in names if live_services[name].desired_count is not None]
    bounds = {}
    if running and options.autoscaling_bounds:
        with aws_errors(f"read the autoscaling bounds of {subject}"):
            autoscaling = session.client("application-autoscaling", endpoint=options.endpoint)
            bounds = scaling_bounds(autoscaling, cluster, running)

    def count(service: Service) -> Count:
        name, (status, live) = short_name(service.name), live_services[service.name]
        if live is not None:
            desired, reason = _bounded(live, options, bounds.get(name))
        else:
            absence = f"The ECS service {name} is not deployed in the cluster {short_name(cluster)} in {region}"
            if service.imported_at:
                raise HandoffError(f"{absence} ({status}), but {service.imported_at} imports it. Check the region.")
            if not named_cluster:
                # A forgotten option must not pass for a first deployment.
                raise HandoffError(f"{absence} ({status}). Name its cluster with the cluster option.")
            desired, reason = _fallback(f"{absence} ({status})", options)
        return Count(desired, live, status, reason, name, short_name(cluster), region)

    return list(map(count, services))


def _bounded(live: int, options: Options, scaling: tuple[int, int] | None) -> tuple[int, str]:
    count, reason = live, "live"
    for prefix, (least, most) in (("", (options.minimum, options.maximum)), ("autoscaling_", scaling or (None, None))):
        if least is not None and count < least:
            count, reason = least, f"{prefix}minimum"
        if most is not None and count > most:
            count, reason = most, f"{prefix}maximum"
    return count, reason


def _fallback(absence: str, options: Options) -> tuple[int, str]:
    if options.must_exist:
        raise HandoffError(f"{absence}. Check these names, or leave out must_exist for a first deployment.")
    if options.default is not None:
        return options.default, "default"
    if options.minimum is not None:
        return options.minimum, "minimum"
    raise HandoffError(f"{absence}. Check these names, or give default or minimum for a first deployment.")
