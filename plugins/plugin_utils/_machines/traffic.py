# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which resources send a machine requests, and what keeps a new machine from living beside the old one."""

from __future__ import annotations

import enum
from collections.abc import Iterator, Mapping
from typing import Any

from .._common.network import is_placeholder
from .._common.text import to_text
from .._state.model import Location
from .._state.paths import Every, Path, Where, parse_path, select
from .clouds import TRAFFIC_TABLES
from .table import Derived, values


class Traffic(enum.Enum):
    """The way in which a resource sends requests to a machine."""

    BALANCER = "balancer"
    DNS = "dns"
    ADDRESS = "address"
    """A floating or reserved address. Some, such as `google_compute_address`, must exist before their machine."""


TRAFFIC: Mapping[str, Traffic] = {
    kind: traffic
    for table in TRAFFIC_TABLES
    for traffic, kinds in (
        (Traffic.BALANCER, table.balancers),
        (Traffic.DNS, table.dns),
        (Traffic.ADDRESS, table.addresses),
    )
    for kind in kinds
}
"""The resource types that carry traffic."""

EXCLUSIVE_ATTACHMENTS: Mapping[str, str] = {
    kind: name for table in TRAFFIC_TABLES for kind, name in table.attachments.items()
}
"""Maps the type that attaches a disk or an interface to the attribute that names what only one machine can have."""

_BY_TAG = {kind: paths for table in TRAFFIC_TABLES for kind, paths in table.by_tag.items()}
_CLAIMS = {kind: paths for table in TRAFFIC_TABLES for kind, paths in table.claims.items()}


def joins_by_tag(resource_type: str, attributes: Mapping[str, Any]) -> bool:
    """Say whether a balancer chooses its members by a tag, so that a machine joins it as soon as it exists."""
    return bool(values(attributes, _BY_TAG.get(resource_type)))


def exclusive_claims(resource_type: str, attributes: Mapping[str, Any], unknown: Mapping[str, Any]) -> list[str]:
    """Return the paths, such as `network[0].port`, of a planned machine's values that only one machine can have.

    `attributes` and `unknown` are the plan's `after` and `after_unknown`. What the cloud will choose is no claim.
    """
    claims = _CLAIMS.get(resource_type, ())
    return [path for claim in claims for path, _ in _claimed(claim, attributes, unknown)]


def contested_claims(
    resource_type: str, before: Mapping[str, Any], after: Mapping[str, Any], unknown: Mapping[str, Any]
) -> list[str]:
    """Return those of `exclusive_claims` whose value the old machine has, even at another position of a list."""
    contested = []
    for claim in _CLAIMS.get(resource_type, ()):
        held = {value for _, value in _claimed(claim, before, {})}
        contested += [path for path, value in _claimed(claim, after, unknown) if value in held]
    return contested


def _claimed(
    claim: str | Derived, attributes: Mapping[str, Any], unknown: Mapping[str, Any]
) -> Iterator[tuple[str, str]]:
    """Yield the path and the text of each known value. Providers vary the case of ids and MAC addresses."""
    path, convert = claim if isinstance(claim, Derived) else (claim, to_text)
    for location, value in _locate(attributes, parse_path(path)):
        is_unknown = any(True in select(unknown, location[:end]) for end in range(len(location) + 1))
        if value and not is_unknown and (claimed := convert(value)) and not is_placeholder(str(claimed)):
            yield _spelt(location), str(claimed).lower()


def _locate(value: Any, path: Path, location: Location = ()) -> Iterator[tuple[Location, Any]]:
    """Yield what a path leads to, with the keys and positions on the way."""
    if not path:
        yield location, value
    elif isinstance(value, dict | list):
        step = path[0]
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            if select(item, (step,)) if isinstance(step, Where) else isinstance(step, Every) or step == key:
                yield from _locate(item, path[1:], (*location, key))


def _spelt(location: Location) -> str:
    steps = (
        f"[{key}]" if isinstance(key, int) else f".{key}" if key.isidentifier() else f'["{key}"]' for key in location
    )
    return "".join(steps).removeprefix(".")
