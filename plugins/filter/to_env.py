# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `to_env` filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: to_env
short_description: Flatten nested data into environment variables
version_added: 1.0.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Joins the keys and list positions that lead to each value into one name, as .NET and other frameworks read them.
  - Every value becomes a string. Booleans are V(true) and V(false), and null is the empty string.
  - An empty list or dictionary gives no variable. Two values that would share a name are an error.
options:
  _input:
    description: A dictionary or a list, nested to any depth.
    type: raw
    required: true
  prefix:
    description: Text to put before each name, exactly as given.
    type: str
    default: ""
  separator:
    description: Text to put between the parts of a name.
    type: str
    default: __
"""

EXAMPLES = r"""
- name: Start the program with App__AllowedCars__0__Model set to x
  ansible.builtin.command: /opt/shop/migrate
  environment: "{{ settings | handoff.terraform.to_env }}"
  changed_when: true
  vars:
    settings:
      App:
        AllowedCars:
          - Model: x
"""

RETURN = r"""
_value:
  description: Each variable's name and text, in the order of the input.
  type: dict
"""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ansible.errors import AnsibleFilterError


def to_env(data: Any, prefix: str = "", separator: str = "__") -> dict[str, str]:
    if not isinstance(data, Mapping | list | tuple):
        raise AnsibleFilterError("to_env takes a dictionary or a list. Pass JSON text through from_json first.")
    variables: dict[str, str] = {}
    for path, value in _leaves(data, ()):
        name = f"{prefix}{separator.join(path)}"
        if name in variables:
            raise AnsibleFilterError(f"to_env would name two values {name}. Rename a key, or choose another separator.")
        variables[name] = _text(value)
    return variables


def _leaves(data: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(data, Mapping | list | tuple):
        for key, value in data.items() if isinstance(data, Mapping) else enumerate(data):
            yield from _leaves(value, (*path, _text(key)))
    else:
        yield path, data


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    return "" if value is None else str(value)


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"to_env": to_env}
