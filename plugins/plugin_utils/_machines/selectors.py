# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The resources that choose their machines by a tag, a label or a range of addresses, and so name none of them."""

from __future__ import annotations

import ipaddress
import re
from collections.abc import Callable
from typing import Any

from .._common.text import to_text
from .find import Machine
from .table import first_text, values


def _google_firewall(firewall: dict[str, Any], machine: Machine) -> bool:
    """A rule applies within its network: to the machines with one of its targets, or to all if it has none."""
    own = machine.resource.attributes
    networks = {to_text(network).rpartition("/")[2] for network in values(own, "network_interface[].network")}
    if first_text(firewall, "network").rpartition("/")[2] not in networks:
        return False
    targets = values(firewall, ["target_tags[]", "target_service_accounts[]"])
    return not targets or any(value in targets for value in values(own, ["tags[]", "service_account[].email"]))


def _digitalocean_tags(chooser: dict[str, Any], machine: Machine) -> bool:
    return any(tag in machine.tag_list for tag in values(chooser, ["tags[]", "droplet_tag"]))


def _hetzner_labels(chooser: dict[str, Any], machine: Machine) -> bool:
    selectors = values(chooser, ["label_selector", "label_selectors[]", "apply_to[].label_selector"])
    # A comma means "and", except within the brackets of `key in (a,b)`.
    return any(
        all(_label_matches(term.strip(), machine.tags) for term in re.split(r",(?![^(]*\))", to_text(selector)))
        for selector in selectors
    )


def _label_matches(term: str, labels: dict[str, str]) -> bool:
    if match := re.fullmatch(r"([^\s!=]+)\s*(==?|!=|\sin\b|\snotin\b)\s*\(?(.*?)\)?", term):
        is_listed = labels.get(match[1]) in [value.strip() for value in match[3].split(",")]
        return is_listed != (match[2].strip() in ("!=", "notin"))
    return term[1:] not in labels if term.startswith("!") else term in labels


def in_hetzner_subnet(subnet: dict[str, Any], machine: Machine) -> bool:
    """Say whether a machine that is known to be in a subnet's network has an address in the subnet's range."""
    for address in machine.every_address:
        try:
            if ipaddress.ip_address(address) in ipaddress.ip_network(first_text(subnet, "ip_range")):
                return True
        except ValueError:
            continue
    return False


SELECTORS: dict[str, Callable[[dict[str, Any], Machine], bool]] = {
    "digitalocean_firewall": _digitalocean_tags,
    "digitalocean_loadbalancer": _digitalocean_tags,
    "google_compute_firewall": _google_firewall,
    "hcloud_firewall": _hetzner_labels,
    "hcloud_firewall_attachment": _hetzner_labels,
    "hcloud_load_balancer_target": _hetzner_labels,
}
"""For each type, whether a resource with these attributes chooses a machine of the same provider."""
