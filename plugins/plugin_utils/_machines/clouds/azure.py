# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Azure. Addresses belong to a network interface, and public ones to a third resource."""

from __future__ import annotations

from ..table import Join, Table

_PUBLIC_IP = Join(
    "azurerm_public_ip",
    on={"id": ["ip_configuration[primary=true].public_ip_address_id", "ip_configuration[].public_ip_address_id"]},
    gives=Table(public_ip="ip_address", public_dns="fqdn"),
)
_INTERFACE = Join(
    "azurerm_network_interface",
    on={"id": ["primary_network_interface_id", "network_interface_ids[]"]},
    gives=Table(
        private_ip=[
            "ip_configuration[primary=true].private_ip_address",
            "private_ip_address",
            "ip_configuration[].private_ip_address",
        ],
        joins=(_PUBLIC_IP,),
    ),
    wins=True,
)
_MACHINE = Table(
    name=["name", "computer_name"],
    public_ip=["public_ip_address", "public_ip_addresses"],
    private_ip=["private_ip_address", "private_ip_addresses"],
    tags="tags",
    zone=["zone", "location"],
    user="admin_username",
    joins=(_INTERFACE,),
)
# The data source lists the machines of a scale set, and only the resource has their login and tags.
_SCALE_SETS = tuple(
    Join(kind, on={"id": "id"}, gives=Table(tags="tags"), attributes={"admin_username": login})
    for kind, login in {
        "azurerm_linux_virtual_machine_scale_set": "admin_username",
        "azurerm_windows_virtual_machine_scale_set": "admin_username",
        "azurerm_orchestrated_virtual_machine_scale_set": "os_profile[0].linux_configuration[0].admin_username",
        "azurerm_virtual_machine_scale_set": "os_profile[0].admin_username",
    }.items()
)

TABLES = {
    "data.azurerm_virtual_machine_scale_set": _MACHINE._replace(
        members="instances", id="virtual_machine_id", joins=_SCALE_SETS
    ),
    "azurerm_linux_virtual_machine": _MACHINE,
    "azurerm_windows_virtual_machine": _MACHINE,
    "azurerm_virtual_machine": Table(
        name=["name", "os_profile[0].computer_name"],
        tags="tags",
        zone=["zones[]", "location"],
        user="os_profile[0].admin_username",
        joins=(_INTERFACE,),
    ),
}
