# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `output` lookup."""

from __future__ import annotations

DOCUMENTATION = r"""
name: output
short_description: Read outputs from Terraform or OpenTofu state
version_added: 1.0.0
author: The handoff.terraform maintainers
description:
  - Reads the state once for all terms, from any backend, and needs neither the program nor C(init).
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
- name: Read one output of the project beside the playbook
  ansible.builtin.debug:
    msg: "{{ lookup('handoff.terraform.output', 'web_ips') }}"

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

from collections import defaultdict
from typing import Any

from ..plugin_utils._ansible.lookup import Lookup
from ..plugin_utils._common.errors import HandoffError, listing, suggest
from ..plugin_utils._state.model import Output


class LookupModule(Lookup):
    def find(self, terms: list[str], options: dict[str, Any]) -> list[Any]:
        origins: list[str] = []
        outputs: dict[str, dict[str, Output]] = defaultdict(dict)
        for source, state in self.states(options):
            origins.append(source.origin)
            for name, output in state.outputs.items():
                outputs[name][source.origin] = output

        def value(name: str) -> Any:
            if name in outputs:
                return _agreed(name, outputs[name])
            if "default" in options:
                return options["default"]
            raise HandoffError(f"There is no output {name!r} in {listing(origins)}. {suggest(name, outputs)}")

        if terms:
            return list(map(value, terms))
        public = [name for name, found in outputs.items() if not any(output.sensitive for output in found.values())]
        return [{name: value(name) for name in public}]


def _agreed(name: str, by_origin: dict[str, Output]) -> Any:
    first, *others = (output.value for output in by_origin.values())
    if any(other != first for other in others):
        raise HandoffError(
            f"The output {name!r} differs between {listing(by_origin)}. Choose with source, project_path or workspace."
        )
    return first
