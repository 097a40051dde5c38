# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The border with Ansible's templating, which changed in ansible-core 2.19.

Before, every string was a template unless marked otherwise. Since, none is unless marked.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import ansible.template
from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar

from .._common.errors import HandoffError

MARKS_TEMPLATES = hasattr(ansible.template, "trust_as_template")


def as_data(value: Any) -> Any:
    """A value from outside, such that Ansible never takes any of it for a template."""
    if MARKS_TEMPLATES:
        return value
    if isinstance(value, dict):
        return {as_data(key): as_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_data(item) for item in value]
    # Marking every string would double the time of a large inventory.
    if isinstance(value, str) and ("{" in value or value.startswith("#jinja2:")):
        from ansible.utils.unsafe_proxy import wrap_var

        return wrap_var(value)
    return value


def as_template(text: str) -> str:
    """A template that we wrote ourselves."""
    return ansible.template.trust_as_template(text) if MARKS_TEMPLATES else text


def load_options(loader: DataLoader, path: Path) -> Any:
    """A YAML file of the user's, whose templates `resolve` may render."""
    trust: dict[str, Any] = {"trusted_as_template": True} if MARKS_TEMPLATES else {}
    return loader.load_from_file(str(path), **trust)


def resolve(templar: Templar, name: str, value: Any) -> Any:
    """A user's option or variable as plain Python, with its templates rendered and its vaulted values decrypted."""
    try:
        return _plain(templar.template(value))
    except AnsibleError as error:
        # Ansible quotes a template that it cannot parse, and that may be a passphrase with braces in it.
        broken = any(sign in str(error) for sign in ("template error while templating", "Syntax error in template"))
        cause = "it has a broken template. Mark plain text with !unsafe" if broken else str(error).rstrip(".")
        raise HandoffError(f"Cannot work out {name}: {cause}.") from None


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_plain(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, bool | int | float):
        return value
    # Ansible's subclasses of str survive str(), and pathlib refuses them.
    return "".join(iter(str(value)))
