# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `resource` lookup."""

from __future__ import annotations

DOCUMENTATION = r"""
name: resource
short_description: Read any resource or data source from Terraform or OpenTofu state
version_added: 1.0.0
author: The handoff.terraform maintainers
description:
  - Reads the state once for all terms, from any backend, and needs neither the program nor C(init).
  - Gives one item for each instance, in natural order (2 before 10). Use C(query) to always get a list.
  - Values keep their types and are never templated. A machine's are corrected as in the inventory, so that an
    Elastic IP beats a stale C(public_ip).
options:
  _terms:
    description:
      - Addresses, as C(terraform state list) prints them. One without a key means all its instances.
      - C(*) stands for any text in a type or name, and C([*]) for any key. V(aws_instance.*) also searches modules.
      - A term with C(*) may match nothing, as long as another term matches.
    type: list
    elements: str
    required: true
  attribute:
    description:
      - A path such as V(private_ip), V(a[0].b), V(a[key=value].b) or V(tags["x.y"]). With V(a[].b) each item is a list.
      - Without it each item is a dictionary of all attributes.
    type: str
  default:
    description:
      - What a missing resource or attribute gives. Without it either is an error.
      - With V([]), an address that matches nothing gives no item.
    type: raw
  by:
    description: Return one dictionary, by each instance's C(count) or C(for_each) key, or by its address.
    type: str
    choices: [key, address]
  details:
    description: Make each item a dictionary that also says which instance it is from.
    type: bool
    default: false
  include_sensitive:
    description: Also return secrets that O(attribute) does not name itself.
    type: bool
    default: false
extends_documentation_fragment:
  - handoff.terraform._source
  - handoff.terraform._lookup
seealso:
  - plugin: handoff.terraform.output
    plugin_type: lookup
"""

EXAMPLES = r"""
- name: List the private address of every instance, whatever its name
  ansible.builtin.debug:
    msg: "{{ query('handoff.terraform.resource', 'aws_instance.*', attribute='private_ip') }}"

- name: Map each for_each key to its subnet
  ansible.builtin.debug:
    msg: "{{ lookup('handoff.terraform.resource', 'aws_subnet.private', attribute='id', by='key') }}"

- name: Take whichever of two load balancers exists
  ansible.builtin.debug:
    msg: "{{ lookup('handoff.terraform.resource', 'aws_lb.public[*]', 'aws_lb.internal[*]', attribute='id') }}"
"""

RETURN = r"""
_raw:
  description:
    - One item for each instance, or with O(by) one dictionary of them.
    - With O(details), each has C(address), C(module), C(type), C(name), C(key), and C(attributes) or, with
      O(attribute), C(value).
  type: list
  elements: raw
"""

from typing import Any

from ..plugin_utils._ansible.lookup import Lookup
from ..plugin_utils._common.errors import HandoffError, listing, suggest
from ..plugin_utils._lookups.attribute import NoAttribute, read_attribute
from ..plugin_utils._machines.find import find_machines
from ..plugin_utils._state.model import Resource, State
from ..plugin_utils._state.patterns import parse_pattern


class LookupModule(Lookup):
    def find(self, terms: list[str], options: dict[str, Any]) -> list[Any]:
        if not terms:
            raise HandoffError("No resource is named. Give an address, such as aws_instance.web, as a term.")
        matches = self._match(terms, options)
        if self.get_option("by") and any(matches):
            return [self._by_label([resource for found in matches for resource in found], options)]
        items = []
        for found in matches:
            items += [self._item(resource, options) for resource in found]
            if not found and options["default"] != []:
                items.append(options["default"])
        return items

    def _match(self, terms: list[str], options: dict[str, Any]) -> list[list[Resource]]:
        """The instances of each term. An empty list marks a place for the default."""
        patterns = {term: parse_pattern(term) for term in terms}
        matches: dict[str, list[Resource]] = {term: [] for term in terms}
        origins: list[str] = []
        known: set[str] = set()
        for source, state in self.states(options):
            origins.append(source.origin)
            known.update(resource.address for resource in state.resources)
            resources = self._corrected(state)
            for term, pattern in patterns.items():
                matches[term] += pattern.select(resources)
        expected = [term for term in terms if matches[term] or not patterns[term].is_wild] or terms[:1]
        for term in expected:
            if not matches[term] and "default" not in options:
                raise HandoffError(
                    f"Nothing matches {term} in {listing(origins)}. {suggest(term, known)} "
                    "Give default if it may be absent."
                )
        return [matches[term] for term in expected]

    def _corrected(self, state: State) -> list[Resource]:
        machines = find_machines(state, include_sensitive=self.get_option("include_sensitive"))
        corrected = {
            id(machine.resource): machine.resource._replace(
                attributes=machine.resource.attributes | machine.corrections
            )
            for machine in machines
            if machine.corrections
        }
        return [corrected.get(id(resource), resource) for resource in state.resources]

    def _item(self, resource: Resource, options: dict[str, Any]) -> Any:
        attribute = self.get_option("attribute") or ""
        try:
            value = read_attribute(resource, attribute, include_sensitive=self.get_option("include_sensitive"))
        except NoAttribute:
            if "default" not in options:
                raise
            value = options["default"]
        if not self.get_option("details"):
            return value
        identity = {field: getattr(resource, field) for field in ("address", "module", "type", "name", "key")}
        return identity | {"value" if attribute else "attributes": value}

    def _by_label(self, resources: list[Resource], options: dict[str, Any]) -> dict[Any, Any]:
        by = self.get_option("by")
        labelled: dict[Any, Resource] = {}
        for resource in resources:
            if (label := getattr(resource, by)) is None:
                raise HandoffError(f"{resource.address} has neither count nor for_each, so no key. Use by='address'.")
            if (other := labelled.setdefault(label, resource)) != resource:
                fix = "Read one state at a time" if other.address == resource.address else "Use by='address'"
                raise HandoffError(f"{other.address} and {resource.address} have the same {by}. {fix}.")
        return {label: self._item(resource, options) for label, resource in labelled.items()}
