# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The Terraform variables that `handoff_ecs_services` sets, so that an apply keeps the live count of each service."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._common.log import Log
from .._common.options import check_value
from .._configuration.variables import Given
from .._sources.options import SOURCE_OPTIONS
from .._sources.source import Source
from .._state.model import State
from .counts import Count, Counter, check_declared, read_projects
from .maps import CountMap
from .options import Options, read_options
from .origins import CountOrigins, count_inputs
from .project import ServiceProject
from .terms import is_address


def live_counts(
    services: object,
    source: Source,
    state: State,
    given_variables: Mapping[str, Any],
    log: Log,
    *,
    variables_files: Sequence[Path] = (),
    binary_path: str | None = None,
) -> tuple[dict[str, Any], CountOrigins]:
    """Return the value of each variable in `handoff_ecs_services`, and what `check_counts_kept` must know of them.

    A value is a count, or a count for each key of a `for_each`. `given_variables` and `variables_files` are what the
    user gives Terraform.
    """
    origins = CountOrigins(partial(count_inputs, source.folder or source.options.base, binary_path))
    if not services:
        return {}, origins
    if not isinstance(services, Mapping):
        raise HandoffError(
            "handoff_ecs_services must map a Terraform variable to a service, or to `service` and options."
        )
    own = ServiceProject(source, state, lambda: Given(given_variables, variables_files), binary_path)
    values: dict[str, Any] = {}
    for variable, entry in services.items():
        given = dict(entry) if isinstance(entry, Mapping) else {"service": entry}
        if not (service := str(given.pop("service", None) or "")):
            raise HandoffError(f"handoff_ecs_services.{variable} lacks `service`: a name, an ARN or an address.")
        try:
            options = read_options({**_source_options(source), **given})
            is_elsewhere = is_address(service) and given.keys() & SOURCE_OPTIONS
            projects = read_projects(options, source.folder or source.options.base, log) if is_elsewhere else [own]
            count_map = CountMap(variable, service, own, given_variables.get(variable))
            values[variable] = _Entry(variable, options, projects, origins, log).value(service, count_map)
        except HandoffError as error:
            raise HandoffError(f"handoff_ecs_services.{variable}: {error}") from None
    return values, origins


def _source_options(source: Source) -> dict[str, Any]:
    """Return the options from which an entry starts if it names another state."""
    options = {name: getattr(source.options, name) or None for name in SOURCE_OPTIONS}
    return options | {"missing_state": "empty"}


class _Entry:
    """One entry of `handoff_ecs_services`. It notes in `origins` where each of its counts comes from."""

    def __init__(
        self, variable: str, options: Options, projects: list[ServiceProject], origins: CountOrigins, log: Log
    ) -> None:
        self._variable, self._options, self._projects = variable, options, projects
        self._origins, self._log = origins, log

    def value(self, service: str, count_map: CountMap) -> int | dict[str, Any]:
        if is_address(service):
            region = self._options.login.region
            found = [resource for project in self._projects for resource, _ in project.find(service, region)]
            if count_map.is_wanted(found):
                if not found:
                    check_declared(service, self._projects)
                return self._by_key(count_map, count_map.by_key(found))
        return self._counts({service: service}, self._options)[service].desired_count

    def _by_key(self, count_map: CountMap, recorded: dict[str, str]) -> dict[str, Any]:
        """Return the map that Terraform would use without us, with the count of each deployed service put in."""
        options, written = self._options, count_map.written()
        declared = count_map.declared_keys()
        if count_map.drives_for_each():
            # Another key would add a service, unless the configuration takes the keys as they are and has it anyway.
            more = [key for key in recorded if key in declared and written.keys() <= set(declared)]
        else:
            more = [*recorded, *(declared if (options.default, options.minimum) != (None, None) else ())]
        keys = list(dict.fromkeys([*written, *more]))
        for key in [key for key in (*recorded, *declared) if key not in keys]:
            # The configuration may have a count of its own for a key that the map lacks.
            self._origins.note_absent(f"var.{self._variable}", count_map.address_of(key))
        terms = {key: recorded.get(key) or count_map.address_of(key) for key in keys}
        unwritten = {key: term for key, term in terms.items() if written.get(key) is None}
        counts = {key: count.desired_count for key, count in self._counts(unwritten, options).items()}
        deployed = {key: term for key, term in terms.items() if key not in unwritten and key in recorded}
        for key, count in self._counts(deployed, options._replace(default=0)).items():
            if count.live_count is not None:
                counts[key] = count.desired_count
        for key in [key for key in keys if key not in counts]:
            if options.must_exist:
                raise HandoffError(f"The ECS service {terms[key]} is not in the state, and must_exist is set.")
            self._origins.note_absent(f"var.{self._variable}", terms[key])
            counts[key] = _first_count(written[key], f"{self._variable}.{key}", options)
        return {key: counts[key] for key in keys}

    def _counts(self, terms: dict[str, str], options: Options) -> dict[str, Count]:
        counts = Counter(options, lambda: self._projects, self._log).counts(list(terms.values()))
        for count in counts:
            self._origins.note(f"var.{self._variable}", count)
        return dict(zip(terms, counts, strict=True))


def _first_count(written: object, name: str, options: Options) -> int:
    """Return the count that the user wrote for a service that is not deployed, within the bounds."""
    count: int = check_value(written, {"type": "count"}, name)
    count = max(count, options.minimum or 0)
    return count if options.maximum is None else min(count, options.maximum)
