# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From a name, an ARN or a Terraform address to the service that it means."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from .._common.errors import HandoffError, listing
from .._common.log import Log
from .._sources.options import read_source_options
from .._state.model import Resource
from .._state.patterns import parse_pattern
from .options import Options

_TYPE = "aws_ecs_service"
_NAME = r"[A-Za-z0-9_-]{1,255}"
_ACCOUNT = r"(?P<account>arn:[a-z-]+:ecs:(?P<region>[a-z0-9-]+):[0-9]+)"


class Service(NamedTuple):
    """The names are ARNs where those are known, so that AWS refuses the credentials of another account."""

    name: str
    cluster: str | None
    region: str | None


def find_services(terms: Sequence[str], options: Options, resources: list[Resource]) -> list[Service | None]:
    """Return the service of each term, or None for an address that none of the resources has."""
    return [
        _recorded(term, resources) if is_address(term) else _named(term, options.cluster, options.login.region)
        for term in terms
    ]


def recorded_services(options: Options, base: Path, log: Log) -> list[Resource]:
    """Read the ECS services in the states that the options name."""
    from .._sources.reader import read_states

    states = read_states(read_source_options(options.source, base), log)
    return [resource for _, state in states for resource in state.resources if resource.type == _TYPE]


def is_address(term: str) -> bool:
    return f"{_TYPE}." in term


def _named(term: str, cluster: str | None, region: str | None) -> Service:
    """A malformed name must be refused here: to ECS it is just a service that has not been deployed."""
    if cluster and (arn := re.fullmatch(f"{_ACCOUNT}:cluster/{_NAME}", cluster)):
        region = arn["region"]
    elif cluster and not re.fullmatch(_NAME, cluster):
        raise HandoffError(f"cluster is {cluster!r}, but must be the name or the ARN of an ECS cluster.")
    # An ARN from before 2019 has no cluster in it.
    if arn := re.fullmatch(f"{_ACCOUNT}:service/(?:(?P<cluster>{_NAME})/)?{_NAME}", term):
        return Service(term, f"{arn['account']}:cluster/{arn['cluster']}" if arn["cluster"] else cluster, arn["region"])
    if not re.fullmatch(_NAME, term):
        raise HandoffError(f"{term!r} is not an ECS service. Give its name, its ARN or an address such as {_TYPE}.api.")
    return Service(term, cluster, region)


def _recorded(address: str, resources: list[Resource]) -> Service | None:
    pattern = parse_pattern(address)
    if pattern.type != _TYPE:
        raise HandoffError(f"{address} is not the address of an {_TYPE}.")
    match pattern.select(resources):
        case []:
            return None
        case [Resource(attributes=found)]:
            return _named(
                found.get("arn") or found.get("id", ""), found.get("cluster") or found.get("cluster_arn"), None
            )
        case several:
            raise HandoffError(
                f"{address} means several services: {listing(resource.address for resource in several)}. "
                "Give a term for each, and read one state at a time."
            )
