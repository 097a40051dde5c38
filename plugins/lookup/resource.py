# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `resource` lookup."""

from __future__ import annotations

DOCUMENTATION = r"""
name: resource
short_description: Read any resource or data source from Terraform or OpenTofu state
version_added: 1.0.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Reads the state that the current host came from, or any other, and needs neither the program nor C(init).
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
  related_to:
    description:
      - A host of the inventory, or the address of a resource. Only the instances that belong with it are returned.
      - Those are what it refers to, what refers to it, and what an attachment links to it.
      - A term that matches something in the state, but nothing that is related, gives no item.
      - A state records values and no references, so resources are matched by their ids and addresses. A name or a
        number counts only in an attribute that is named after the other type, such as C(key_name).
      - If several machines have one private address, a resource that holds it belongs to the machine in the nearest
        module, or else to none.
    type: str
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

- name: List the volumes of the current host
  ansible.builtin.debug:
    msg: "{{ query('handoff.terraform.resource', 'aws_ebs_volume.*', related_to=inventory_hostname) }}"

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
from ..plugin_utils._ansible.lookup_head_start import head_start
from ..plugin_utils._lookups.index import index_of
from ..plugin_utils._lookups.resources import NO_DEFAULT, ResourceQuery, find_resources


class LookupModule(Lookup):
    def find(self, terms: list[str], options: dict[str, Any]) -> list[Any]:
        # Null must not mean "everything", since a variable that is unset would then give every machine's disks.
        subject = str(options["related_to"]) if "related_to" in options else None
        readings = self.states(options, about=subject or "")
        query = ResourceQuery(
            attribute=self.get_option("attribute") or "",
            default=options.get("default", NO_DEFAULT),
            by=self.get_option("by"),
            details=self.get_option("details"),
            include_sensitive=self.get_option("include_sensitive"),
            related_to=self.chooser.find_host(subject or "") or subject,
        )
        head_start().ask_for("sensitive corrections" if query.include_sensitive else "corrections")
        if subject is not None:
            head_start().ask_for("relations")
        return find_resources(terms, query, {source: index_of(source, state) for source, state in readings})
