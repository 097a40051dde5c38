# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The rule: keep the live count within its bounds, and fall back only for a service that is not deployed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .._aws.ecs import LiveService, describe_services, scaling_bounds, short_name
from .._aws.session import Session, aws_errors
from .._common.errors import HandoffError, listing
from .._common.log import Log
from .._state.model import Resource
from .options import Options
from .terms import Service, find_services, is_address, recorded_services


class Count(NamedTuple):
    desired_count: int
    live_count: int | None
    status: str
    reason: str
    service: str
    cluster: str | None
    region: str | None


def desired_counts(terms: Sequence[str], options: Options, base: Path, log: Log) -> list[Count]:
    """Return one count for each term, in order. State is read only if a term is an address."""
    resources = recorded_services(options, base, log) if any(map(is_address, terms)) else []
    return count_services(terms, options, resources, log)


def count_services(terms: Sequence[str], options: Options, resources: list[Resource], log: Log) -> list[Count]:
    """Return one count for each term, in order. An address means one of the resources."""
    services = find_services(terms, options, resources)
    clusters: dict[tuple[str | None, str | None], list[Service]] = defaultdict(list)
    for service in filter(None, services):
        clusters[service.region, service.cluster].append(service)
    found: dict[Service, Count] = {}
    for members in clusters.values():
        found.update(zip(members, _count_cluster(members, options), strict=True))
    counts = [
        found[service] if service else _unrecorded(term, options) for term, service in zip(terms, services, strict=True)
    ]
    for count in counts:
        log.vvv(f"ECS service {count.service} is {count.status}: {count.desired_count} ({count.reason})")
    return counts


def _count_cluster(services: list[Service], options: Options) -> list[Count]:
    _, named_cluster, region = services[0]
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

    def count(name: str, service: LiveService) -> Count:
        status, live = service
        if live is not None:
            desired, reason = _bounded(live, options, bounds.get(name))
        else:
            absence = f"The ECS service {name} is not deployed in the cluster {short_name(cluster)} in {region}"
            if not named_cluster:
                # A forgotten option must not pass for a first deployment.
                raise HandoffError(f"{absence} ({status}). Name its cluster with the cluster option.")
            desired, reason = _fallback(f"{absence} ({status})", options)
        return Count(desired, live, status, reason, name, short_name(cluster), region)

    return [count(short_name(name), live_services[name]) for name in names]


def _unrecorded(address: str, options: Options) -> Count:
    desired, reason = _fallback(f"The ECS service {address} is not in the state", options)
    return Count(desired, None, "NOT_IN_STATE", reason, address, None, None)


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
