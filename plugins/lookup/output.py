# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `output` lookup."""

from __future__ import annotations

DOCUMENTATION = r"""
name: output
short_description: Read outputs from Terraform or OpenTofu state
version_added: 1.0.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Reads the state that the current host came from, or any other, and needs neither the program nor C(init).
  - This is the way to a sensitive output, which C(tf_outputs) leaves out.
  - Values keep their types and are never templated.
  - With several states, each output must be in only one of them, or have the same value in all.
options:
  _terms:
    description: Names of root outputs, sensitive or not. With none, all but the sensitive ones are returned as one map.
    type: list
    elements: str
  default:
    description: The value of an output that does not exist. Without it that is an error.
    type: raw
extends_documentation_fragment:
  - handoff.terraform._source
  - handoff.terraform._lookup
seealso:
  - plugin: handoff.terraform.resource
    plugin_type: lookup
"""

EXAMPLES = r"""
- name: Read one output of the state that the host came from
  ansible.builtin.debug:
    msg: "{{ lookup('handoff.terraform.output', 'web_ips') }}"

- name: Read an output of another of the inventory's sources
  ansible.builtin.debug:
    msg: "{{ lookup('handoff.terraform.output', 'vpc_id', source='network') }}"

- name: Read every output of another project's workspace
  ansible.builtin.set_fact:
    network: "{{ lookup('handoff.terraform.output', project_path='../network', workspace='prod') }}"
"""

RETURN = r"""
_raw:
  description: One value for each term. With no term, one dictionary of names and values.
  type: list
  elements: raw
"""

from typing import Any

from ..plugin_utils._ansible.lookup import Lookup
from ..plugin_utils._lookups.outputs import find_outputs


class LookupModule(Lookup):
    def find(self, terms: list[str], options: dict[str, Any]) -> list[Any]:
        return find_outputs(terms, self.states(options), options)
