# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""From a name, an ARN or a resource in the state to the service that it means."""

from __future__ import annotations

import re
from typing import NamedTuple

from .._common.errors import HandoffError
from .._state.model import Resource
from .._state.patterns import Pattern, parse_pattern

TYPE = "aws_ecs_service"
_NAME = r"[A-Za-z0-9_-]{1,255}"
_ACCOUNT = r"(?P<account>arn:[a-z-]+:ecs:(?P<region>[a-z0-9-]+):[0-9]+)"


class Service(NamedTuple):
    """The names are ARNs where those are known, so that AWS refuses the credentials of another account."""

    name: str
    cluster: str | None
    region: str | None
    imported_at: str = ""
    """The place of the `import` block that says that the service exists, while the state lacks it."""


def is_address(term: str) -> bool:
    return f"{TYPE}." in term


def service_pattern(address: str) -> Pattern:
    pattern = parse_pattern(address)
    if pattern.type != TYPE:
        raise HandoffError(f"{address} is not the address of an {TYPE}.")
    return pattern


def named_service(term: str, cluster: str | None, region: str | None) -> Service:
    """A malformed name must be refused here: to ECS it is just a service that has not been deployed."""
    if cluster and (arn := re.fullmatch(f"{_ACCOUNT}:cluster/{_NAME}", cluster)):
        region = arn["region"]
    elif cluster and not re.fullmatch(_NAME, cluster):
        raise HandoffError(f"cluster is {cluster!r}, but must be the name or the ARN of an ECS cluster.")
    # An ARN from before 2019 has no cluster in it.
    if arn := re.fullmatch(f"{_ACCOUNT}:service/(?:(?P<cluster>{_NAME})/)?{_NAME}", term):
        return Service(term, f"{arn['account']}:cluster/{arn['cluster']}" if arn["cluster"] else cluster, arn["region"])
    if not re.fullmatch(_NAME, term):
        raise HandoffError(f"{term!r} is not an ECS service. Give its name, its ARN or an address such as {TYPE}.api.")
    return Service(term, cluster, region)


def recorded_service(resource: Resource) -> Service:
    found = resource.attributes
    return named_service(
        found.get("arn") or found.get("id", ""), found.get("cluster") or found.get("cluster_arn"), None
    )
