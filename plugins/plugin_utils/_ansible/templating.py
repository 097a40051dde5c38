# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What crosses the border with Ansible's templating: data that must stay text, and options that are rendered."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar

from .._common.errors import HandoffError
from .compat import MARKS_TEMPLATES, is_syntax_error, load_with_templates, mark_template, mark_unsafe


def as_data(value: Any) -> Any:
    """Return a value from outside such that Ansible never takes any of it for a template."""
    if MARKS_TEMPLATES:
        return value
    if isinstance(value, dict):
        return {as_data(key): as_data(item) for key, item in value.items()}
    if isinstance(value, list):
        return [as_data(item) for item in value]
    # Marking every string would double the time of a large inventory.
    if isinstance(value, str) and ("{" in value or value.startswith("#jinja2:")):
        return mark_unsafe(value)
    return value


def as_template(text: str) -> str:
    """Return a template that we wrote ourselves, such that Ansible renders it."""
    return mark_template(text)


def has_template(value: object) -> bool:
    """Tell whether a variable, as it was written, holds anything that Ansible may render."""
    return any(mark in str(value) for mark in ("{{", "{%", "#jinja2:"))


def load_options(loader: DataLoader, path: Path) -> Any:
    """Load a YAML file of the user's, whose templates `resolve` may render."""
    return load_with_templates(loader, path)


def resolve(templar: Templar, name: str, value: Any) -> Any:
    """Return a user's option or variable as plain Python, with templates rendered and vaulted values decrypted."""
    try:
        return _plain(templar.template(value))
    except AnsibleError as error:
        # Ansible quotes a template that it cannot parse, and that may be a passphrase with braces in it.
        broken = is_syntax_error(error)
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
