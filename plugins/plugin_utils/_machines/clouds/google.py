# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Google Compute Engine, and Yandex Cloud, which is modelled on it."""

from __future__ import annotations

import re

from ..table import Derived, Table


def _login(keys: object) -> str | None:
    """Return the user of the first SSH key. Each line is `user:key`."""
    match = re.match(r"\s*([\w.@-]+):", str(keys))
    return match[1] if match else None


_USER = Derived("metadata.ssh-keys", _login)
_INSTANCE = Table(
    public_ip=["network_interface[].access_config[0].nat_ip", "network_interface[].access_config[0].assigned_nat_ip"],
    private_ip=["network_interface[].network_ip", "network_interface[].address"],
    ipv6=["network_interface[].ipv6_access_config[0].external_ipv6", "network_interface[].ipv6_address"],
    public_dns="network_interface[].access_config[0].public_ptr_domain_name",
    private_dns="hostname",
    tags=["labels", "terraform_labels", "effective_labels", "tags"],
    zone="zone",
    user=_USER,
    secrets=("metadata", "raw_key"),
)
_YANDEX = Table(
    name=["name", "hostname"],
    public_ip="network_interface[].nat_ip_address",
    private_ip="network_interface[].ip_address",
    ipv6="network_interface[].ipv6_address",
    private_dns="fqdn",
    tags="labels",
    zone="zone",
    user=_USER,
    secrets=("metadata",),
)

TABLES = {
    "google_compute_instance": _INSTANCE,
    "google_compute_instance_from_template": _INSTANCE,
    "google_compute_instance_from_machine_image": _INSTANCE,
    "yandex_compute_instance": _YANDEX,
    "yandex_compute_instance_group": _YANDEX._replace(
        members="instances",
        id="instance_id",
        tags=["instance_template[0].labels", "labels"],
        zone="zone_id",
        user=Derived("instance_template[0].metadata.ssh-keys", _login),
        skip_if=["[status=DELETING_INSTANCE]", "[status=DELETED]"],
        secrets=("metadata", "variables"),
    ),
}
