# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which attributes may be shown.

Terraform's marks are only a minimum: old versions wrote none, and no provider marks user data.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Collection
from typing import Any

from .._state.model import Resource
from .._state.sensitive import unmarked_attributes
from .clouds import TABLES

_SECRET_NAME = re.compile(
    r"""(?xi)
      password | passwd | passphrase | private_key | user[_-]?data | custom_data | vendor[_-]data | cloud[_-]init
    | startup[_-]script | connection_string | kube_(admin_)?config | encryption_key | encrypted_key | unattend
    | (^|_) (pass | secret | token | (access|api|primary|product|secondary|secret)_key | secret_(string|binary)) $
    """
)
_SECRETS_OF_OTHER_TYPES = {
    "ansible_vault": ("yaml",),
    "aws_ssm_parameter": ("value",),
    "azurerm_key_vault_secret": ("value",),
    "kubernetes_secret": ("data", "binary_data"),
    "kubernetes_secret_v1": ("data", "binary_data"),
    "local_sensitive_file": ("content", "content_base64"),
    "random_password": ("result", "bcrypt_hash"),
}
# The keys of these maps are the user's words, which say nothing about secrecy.
_TAGS = re.compile(r"(.*_)?(tags|labels)(_all)?")


def public_attributes(resource: Resource, secrets: Collection[str] = ()) -> dict[str, Any]:
    """The attributes without their secrets. `secrets` are more names, from a table of the user's."""
    known = TABLES[resource.type].secrets if resource.type in TABLES else _SECRETS_OF_OTHER_TYPES.get(resource.type, ())
    public: dict[str, Any] = _scrub(unmarked_attributes(resource), {*known, *secrets})
    return public


def keeps_secrets(resource_type: str) -> bool:
    """Whether holding a secret is what this type is for."""
    return resource_type in _SECRETS_OF_OTHER_TYPES or bool(re.search("secret|password|private_key", resource_type))


def named_attributes(resource: Resource, names: Collection[str], secrets: Collection[str] = ()) -> dict[str, Any]:
    """The attributes that the user named. A secret comes when named itself, never as a part of something else."""
    named = {name: value for name, value in resource.attributes.items() if name in names}
    # The marks on a copy come from its original, which may not be among the names.
    public = public_attributes(resource if resource.sensitive else resource._replace(attributes=named), secrets)
    return {name: public.get(name, {} if _holds_tags(name) else value) for name, value in named.items()}


def _scrub(value: Any, secrets: set[str]) -> Any:
    if isinstance(value, list):
        return [_scrub(item, secrets) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        name: item if _holds_tags(name) else _scrub(item, secrets)
        for name, item in value.items()
        if isinstance(item, bool) or not (name in secrets or sounds_secret(name))
    }


@functools.cache
def sounds_secret(name: str) -> bool:
    return bool(_SECRET_NAME.search(name))


@functools.cache
def _holds_tags(name: str) -> bool:
    return bool(_TAGS.fullmatch(name))
