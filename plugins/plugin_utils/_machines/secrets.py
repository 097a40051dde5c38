# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Applies the judgement of `_common.secrets`, Terraform's marks and the tables to a resource's attributes.

Terraform's marks are only a minimum: old versions wrote none, and no provider marks user data.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Collection, Iterator
from typing import Any

from .._common.secrets import is_secret, is_secret_entry, may_hold_secret
from .._state.model import Location, Resource
from .._state.sensitive import marked_locations, without
from .clouds import TABLES
from .facts import pair_key

_SECRETS_OF_OTHER_TYPES = {
    "ansible_vault": ("yaml",),
    "aws_ssm_parameter": ("value",),
    "azurerm_key_vault_secret": ("value",),
    "kubernetes_secret": ("data", "binary_data"),
    "kubernetes_secret_v1": ("data", "binary_data"),
    "local_sensitive_file": ("content", "content_base64"),
    "random_password": ("result", "bcrypt_hash"),
}


def secret_locations(resource: Resource, secrets: Collection[str] = ()) -> Iterator[Location]:
    """Yield the location of each secret in a resource. `secrets` are more names, from a table of the user's."""
    known = TABLES[resource.type].secrets if resource.type in TABLES else _SECRETS_OF_OTHER_TYPES.get(resource.type, ())
    yield from marked_locations(resource)
    yield from _unmarked_secrets(resource.attributes, (), {*known, *secrets})


def public_attributes(resource: Resource, secrets: Collection[str] = ()) -> dict[str, Any]:
    """Return a resource's attributes without their secrets."""
    return without(resource.attributes, secret_locations(resource, secrets))


def named_attributes(resource: Resource, names: Collection[str], secrets: Collection[str] = ()) -> dict[str, Any]:
    """Return the attributes that the user named. A secret comes when named itself, never as part of something else."""
    named = {name: value for name, value in resource.attributes.items() if name in names}
    # The marks on a copy come from its original, which may not be among the names.
    public = public_attributes(resource if resource.sensitive else resource._replace(attributes=named), secrets)
    return {name: public.get(name, {} if _holds_tags(name) else value) for name, value in named.items()}


def keeps_secrets(resource_type: str) -> bool:
    """Say whether holding a secret is what a resource type is for."""
    return resource_type in _SECRETS_OF_OTHER_TYPES or bool(re.search("secret|password|private_key", resource_type))


def _unmarked_secrets(value: Any, location: Location, names: set[str]) -> Iterator[Location]:
    if isinstance(value, str) and is_secret_entry(value):
        yield location
    elif isinstance(value, list):
        for position, item in enumerate(value):
            if isinstance(item, dict) and item.get("value") and is_secret(pair_key(item), item["value"]):
                yield (*location, position, "value")
            elif position and isinstance(item, str) and _follows_secret_flag(value[position - 1], item):
                yield (*location, position)
            yield from _unmarked_secrets(item, (*location, position), names)
    elif isinstance(value, dict):
        # The keys of tags are the user's words, so the names that a table lists do not apply to them.
        in_tags = bool(location) and _holds_tags(str(location[-1]))
        for name, item in value.items():
            is_listed = not in_tags and name in names and not isinstance(item, bool)
            # An empty secret is left out too, so that a playbook finds the same attributes on every machine.
            if is_listed or is_secret(name, item) or (item == "" and not in_tags and may_hold_secret(name)):
                yield (*location, name)
            elif item and isinstance(item, dict | list):
                yield from _unmarked_secrets(item, (*location, name), names)
            elif isinstance(item, str) and _holds_tags(name) and any(map(is_secret_entry, re.split("[,;]", item))):
                yield (*location, name)


def _follows_secret_flag(previous: object, word: str) -> bool:
    """Judge a word of a command, such as the one after `--password`."""
    is_flag = isinstance(previous, str) and previous.startswith("--") and "=" not in previous
    return is_flag and not word.startswith("--") and is_secret(str(previous), word)


@functools.cache
def _holds_tags(name: str) -> bool:
    return bool(re.fullmatch(r"(.*_)?(tags|labels)(_all)?", name))
