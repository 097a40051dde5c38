# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Google Compute Engine, and Yandex Cloud, which is modelled on it."""

from __future__ import annotations

import re

from ..table import Derived, Table


def _login(keys: object) -> str | None:
    """Each line is `user:key`."""
    match = re.match(r"\s*([\w.@-]+):", str(keys))
    return match[1] if match else None


_USER = Derived("metadata.ssh-keys", _login)
_INSTANCE = Table(
    public_ip=["network_interface[0].access_config[0].nat_ip", "network_interface[0].access_config[0].assigned_nat_ip"],
    private_ip=["network_interface[0].network_ip", "network_interface[0].address"],
    ipv6=["network_interface[0].ipv6_access_config[0].external_ipv6", "network_interface[0].ipv6_address"],
    public_dns="network_interface[0].access_config[0].public_ptr_domain_name",
    private_dns="hostname",
    tags=["labels", "terraform_labels", "effective_labels", "tags"],
    zone="zone",
    user=_USER,
    secrets=("metadata", "raw_key"),
)

TABLES = {
    "google_compute_instance": _INSTANCE,
    "google_compute_instance_from_template": _INSTANCE,
    "yandex_compute_instance": Table(
        name=["name", "hostname"],
        public_ip="network_interface[0].nat_ip_address",
        private_ip="network_interface[0].ip_address",
        ipv6="network_interface[0].ipv6_address",
        private_dns="fqdn",
        tags="labels",
        zone="zone",
        user=_USER,
        secrets=("metadata",),
    ),
}
