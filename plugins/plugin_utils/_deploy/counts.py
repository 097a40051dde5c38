# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The Terraform variables that `handoff_ecs_services` sets, so that an apply keeps the live count of each service."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._common.log import Log
from .._common.options import check_value
from .._desired_count.counts import count_services
from .._desired_count.options import Options, read_options
from .._desired_count.terms import is_address, recorded_services
from .._sources.options import SOURCE_OPTIONS
from .._sources.source import Source
from .._state.model import Resource, State
from .service_maps import ServiceConfiguration, services_by_key


def live_counts(
    services: object,
    source: Source,
    state: State | None,
    given_variables: Mapping[str, Any] | None,
    log: Log,
    *,
    variables_files: Sequence[Path] = (),
) -> dict[str, int | dict[str, int]]:
    """Return the value of each variable in `handoff_ecs_services`: a count, or a count for each key of a `for_each`.

    `state` is None before the first apply. `given_variables` and `variables_files` are what the user gives Terraform.
    """
    if not services:
        return {}
    if not isinstance(services, Mapping):
        raise HandoffError(
            "handoff_ecs_services must map a Terraform variable to a service, or to `service` and options."
        )
    folder = source.folder or source.options.base
    configuration = ServiceConfiguration(folder, state, given_variables or {}, variables_files)
    counts: dict[str, int | dict[str, int]] = {}
    for variable, entry in services.items():
        given = dict(entry) if isinstance(entry, Mapping) else {"service": entry}
        if not (service := str(given.pop("service", None) or "")):
            raise HandoffError(f"handoff_ecs_services.{variable} lacks `service`: a name, an ARN or an address.")
        try:
            options = read_options({**_source_options(source), **given})
            resources = state.resources if state else []
            if is_address(service) and given.keys() & SOURCE_OPTIONS:
                resources = recorded_services(options, folder, log)
            if is_address(service) and configuration.takes_map(variable, service, resources):
                counts[variable] = _counts_by_key(variable, service, options, resources, configuration, log)
            else:
                (count,) = count_services([service], options, resources, log)
                counts[variable] = count.desired_count
        except HandoffError as error:
            raise HandoffError(f"handoff_ecs_services.{variable}: {error}") from None
    return counts


def _source_options(source: Source) -> dict[str, Any]:
    """Return the options from which an entry starts if it names another state."""
    options = {name: getattr(source.options, name) or None for name in SOURCE_OPTIONS}
    return options | {"missing_state": "empty"}


def _counts_by_key(
    variable: str,
    address: str,
    options: Options,
    resources: list[Resource],
    configuration: ServiceConfiguration,
    log: Log,
) -> dict[str, int]:
    """Return the map that Terraform would use without us, with the count of each deployed service put in."""
    recorded = services_by_key(address, resources)
    written = configuration.value_of(variable)
    keys = configuration.keys_of(variable, address, recorded)
    # A key that the state lacks gets a term that means nothing in it, so that the rule for a new service applies.
    terms = {key: recorded[key].address if key in recorded else configuration.address_of(address, key) for key in keys}
    own = [key for key in keys if written.get(key) is not None]
    others = [key for key in keys if key not in own]

    counts = {}
    for key, count in zip(others, count_services([terms[key] for key in others], options, resources, log), strict=True):
        counts[key] = count.desired_count
    lenient = options._replace(default=0)
    for key, count in zip(own, count_services([terms[key] for key in own], lenient, resources, log), strict=True):
        is_deployed = count.live_count is not None
        counts[key] = count.desired_count if is_deployed else _first_count(written[key], f"{variable}.{key}", options)
    return {**written, **counts}


def _first_count(written: object, name: str, options: Options) -> int:
    """Return the count that the user wrote for a service that is not deployed, within the bounds."""
    count: int = check_value(written, {"type": "count"}, name)
    count = max(count, options.minimum or 0)
    return count if options.maximum is None else min(count, options.maximum)
