# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Google Compute Engine, and Yandex Cloud, which is modelled on it."""

from __future__ import annotations

import re
from typing import Any

from ..images import CLOUD_IMAGE_USERS, image_user
from ..table import Derived, Elsewhere, Join, LoginTable, Paths, Table, TrafficTable, first_text, is_on


def _login(keys: object) -> str | None:
    """Return the user of the first SSH key. Each line is `user:key`."""
    match = re.match(r"\s*([\w.@-]+):", str(keys))
    return match[1] if match else None


_USER = Derived("metadata.ssh-keys", _login)
_BLOCKS_PROJECT_KEYS = Derived("metadata.block-project-ssh-keys", is_on)
_PROJECT: dict[str, Paths] = {"project": "project"}


def _in_project(key: str, *, unless: Paths) -> list[Elsewhere]:
    """Describe an entry of the metadata that all machines of a project share."""
    return [
        Elsewhere("google_compute_project_metadata", _PROJECT, f"metadata.{key}", unless=unless),
        Elsewhere("google_compute_project_metadata_item", _PROJECT, f"[key={key}].value", unless=unless),
    ]


_HOST_KEY = Derived("query_value[namespace=hostkeys]", lambda entry: f"{entry.get('key')} {entry.get('value')}")
_LOGIN = LoginTable(
    keys=["metadata.ssh-keys", "metadata.sshKeys", *_in_project("ssh-keys", unless=_BLOCKS_PROJECT_KEYS)],
    os_login=["metadata.enable-oslogin", *_in_project("enable-oslogin", unless=None)],
    user_data="metadata.user-data",
    image="boot_disk[].initialize_params[].image",
    host_keys=Elsewhere(
        "google_compute_instance_guest_attributes",
        {"name": "name"},
        _HOST_KEY,
        same={"zone": "zone", "project": "project"},
    ),
    windows_ssh=Derived("metadata.enable-windows-ssh", is_on),
    administrator="",
)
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
    login=_LOGIN,
)


def _yandex_user(attributes: dict[str, Any]) -> str | None:
    """Return the image's own user, who gets the key whatever name stands before it.

    Where the state does not name the image, that name is believed only if some image has such a user.
    """
    named = _login(first_text(attributes, [*_YANDEX_KEYS]))
    of_image = named and image_user(first_text(attributes, "image_family"), CLOUD_IMAGE_USERS)
    return of_image or (named if named in CLOUD_IMAGE_USERS.values() else None)


def _yandex_image(image_id: Paths) -> Join:
    family = Derived("", lambda image: first_text(image, ["family", "source_family", "name"]))
    return Join("yandex_compute_image", {"id": image_id}, attributes={"image_family": family})


_YANDEX_KEYS = ("metadata.ssh-keys", "instance_template[].metadata.ssh-keys")
_YANDEX_DISK = "boot_disk[].initialize_params[].image_id"
_YANDEX = Table(
    name=["name", "hostname"],
    public_ip="network_interface[].nat_ip_address",
    private_ip="network_interface[].ip_address",
    ipv6="network_interface[].ipv6_address",
    private_dns="fqdn",
    tags="labels",
    zone="zone",
    user=Derived("", _yandex_user),
    secrets=("metadata",),
    joins=(
        _yandex_image([_YANDEX_DISK, f"instance_template[].{_YANDEX_DISK}"]),
        Join(
            "yandex_compute_disk",
            {"id": "boot_disk[].disk_id"},
            Table(joins=(_yandex_image("image_id"),)),
            attributes={"image_family": "image_family"},
        ),
    ),
    login=LoginTable(
        keys=[Derived(path, lambda keys: re.sub(r"(?m)^\s*[\w.@-]+:", "", str(keys))) for path in _YANDEX_KEYS],
        guesses_user=True,
        user_data=["metadata.user-data", "instance_template[].metadata.user-data"],
    ),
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
        skip_if=["[status=DELETING_INSTANCE]", "[status=DELETED]"],
        secrets=("metadata", "variables"),
    ),
}

_CLAIMS = (
    "name",
    "network_interface[].network_ip",
    "network_interface[].access_config[].nat_ip",
    "boot_disk[].source",
    "attached_disk[mode=READ_WRITE].source",
)
TRAFFIC = TrafficTable(
    balancers=(
        "google_compute_instance_group",
        "google_compute_instance_group_membership",
        "google_compute_network_endpoint",
        "google_compute_network_endpoints",
        "google_compute_target_instance",
        "google_compute_target_pool",
        "yandex_alb_target_group",
        "yandex_lb_target_group",
    ),
    dns=("google_dns_record_set", "yandex_dns_recordset"),
    addresses=("google_compute_address", "yandex_vpc_address"),
    claims={
        "google_compute_instance": _CLAIMS,
        "google_compute_instance_from_template": _CLAIMS,
        "google_compute_instance_from_machine_image": _CLAIMS,
        "yandex_compute_instance": [
            "name",
            "hostname",
            "network_interface[].ip_address",
            "network_interface[].nat_ip_address",
            "boot_disk[].disk_id",
            "secondary_disk[].disk_id",
        ],
    },
    attachments={"google_compute_attached_disk": "disk"},
)
