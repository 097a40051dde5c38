# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `function` filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: function
short_description: Call one of Terraform's functions
version_added: 1.0.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Gives the result that Terraform gives, for any of its built-in functions, and needs no state.
  - The input is the function's first argument. The others follow the name.
  - Where Terraform reports an error the result is undefined, so the C(default) filter does what C(try) does.
positional: name
options:
  _input:
    description: The first argument.
    type: raw
    required: true
  name:
    description: The function's name in Terraform.
    type: str
    required: true
"""

EXAMPLES = r"""
- name: Show 10.0.1.5, which is cidrhost("10.0.1.0/24", 5)
  ansible.builtin.debug:
    msg: "{{ '10.0.1.0/24' | handoff.terraform.function('cidrhost', 5) }}"
"""

RETURN = r"""
_value:
  description: The function's result. A set is a sorted list.
  type: raw
"""

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleFilterError
from jinja2 import Environment, Undefined, pass_environment

from ..plugin_utils._common.errors import HandoffError
from ..plugin_utils._language.errors import Invalid
from ..plugin_utils._lookups.function_filter import call_function


@pass_environment
def function(environment: Environment, first: Any, name: str, *rest: Any) -> Any:
    for argument in (first, *rest):
        if isinstance(argument, Undefined):
            return argument
    try:
        return call_function(name, first, *rest)
    except Invalid as error:
        return environment.undefined(hint=str(error))
    except HandoffError as error:
        raise AnsibleFilterError(str(error)) from error


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"function": function}
