# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Objects that a deployment has set aside, under a resource name that no configuration has.

While a new machine is launched, the old one is `TYPE.NAME_handoff_old`. A new one that has failed is kept as
`TYPE.NAME_handoff_failed`, as is anything else that only waits to be destroyed. Terraform destroys both in its next
plain apply, so neither can leak.
"""

from __future__ import annotations

import re

from .model import Resource, State

OLD, FAILED = "_handoff_old", "_handoff_failed"

LAST_KEY = r'(\[(?:[0-9]+|"(?:[^"\\]|\\.)*")\])?$'


def aside_address(address: str, suffix: str) -> str:
    return re.sub(LAST_KEY, rf"{suffix}\1", address, count=1)


def home_address(address: str) -> str:
    """Return where an object was before it was set aside. Any other address stays as it is."""
    return re.sub(f"(?:{OLD}|{FAILED}){LAST_KEY}", r"\1", address) if "_handoff_" in address else address


def is_aside(address: str) -> bool:
    return home_address(address) != address


def split_aside(state: State) -> State:
    """Move what is set aside from `resources` to `aside`. An old object stands in until its successor exists."""
    aside = tuple(resource for resource in state.resources if resource.name.endswith((OLD, FAILED)))
    if not aside:
        return state
    resources = [resource for resource in state.resources if not resource.name.endswith((OLD, FAILED))]
    taken = {resource.address for resource in resources}
    stand_ins = [at_home(one) for one in aside if one.name.endswith(OLD) and home_address(one.address) not in taken]
    return state._replace(resources=resources + stand_ins, aside=aside)


def at_home(resource: Resource) -> Resource:
    return resource._replace(name=resource.name.removesuffix(OLD).removesuffix(FAILED))


def stored_resources(state: State) -> dict[str, Resource]:
    """Return the managed resources by address as Terraform has them: with those set aside, and with no stand-in."""
    aside = {id(resource.attributes) for resource in state.aside}
    resources = (resource for resource in state.resources if id(resource.attributes) not in aside)
    return {resource.address: resource for resource in (*resources, *state.aside) if resource.managed}
