# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Azure. Addresses belong to a network interface, and public ones to a third resource."""

from __future__ import annotations

from ..table import Elsewhere, Join, LoginTable, Places, Table, TrafficTable

_PUBLIC_IP = Join(
    "azurerm_public_ip",
    on={"id": ["ip_configuration[primary=true].public_ip_address_id", "ip_configuration[].public_ip_address_id"]},
    # A dynamic address is given out when the machine starts, after Terraform has recorded this resource.
    gives=Table(public_ip="ip_address", public_dns="fqdn", expects_public_ip="id"),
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
        expects_public_ip="ip_configuration[].public_ip_address_id",
        joins=(_PUBLIC_IP,),
    ),
    wins=True,
)
# The older types keep in `os_profile` what the newer ones have at the top.
_PASSWORD = ["admin_password", "os_profile[].admin_password", "os_profile[].windows_configuration[].admin_password"]
_LOGIN = LoginTable(
    keys=[
        "admin_ssh_key[].public_key",
        "os_profile_linux_config[].ssh_keys[].key_data",
        "os_profile[].linux_configuration[].admin_ssh_key[].public_key",
    ],
    user_data=["custom_data", "os_profile[].custom_data"],
    ssh_password=[*_PASSWORD, "os_profile[].linux_configuration[].admin_password"],
    windows=["os_profile_windows_config[]", "os_profile[].windows_configuration[]"],
    windows_ssh=Elsewhere("azurerm_virtual_machine_extension", {"virtual_machine_id": "id"}, "[type=WindowsOpenSSH]"),
    winrm_protocols=[
        "winrm_listener[].protocol",
        "os_profile_windows_config[].winrm[].protocol",
        "os_profile[].windows_configuration[].winrm_listener[].protocol",
    ],
    password=_PASSWORD,
)
_MACHINE = Table(
    name=["name", "computer_name"],
    public_ip=["public_ip_address", "public_ip_addresses"],
    private_ip=["private_ip_address", "private_ip_addresses"],
    tags="tags",
    zone=["zone", "location"],
    user="admin_username",
    login=_LOGIN,
    joins=(_INTERFACE,),
)
# The data source lists the machines of a scale set, and only the resource has their login and tags.
_SCALE_SET_USERS = {
    "azurerm_linux_virtual_machine_scale_set": "admin_username",
    "azurerm_windows_virtual_machine_scale_set": "admin_username",
    "azurerm_orchestrated_virtual_machine_scale_set": "os_profile[0].*[0].admin_username",
    "azurerm_virtual_machine_scale_set": "os_profile[0].admin_username",
}
_SCALE_SETS = tuple(
    Join(kind, on={"id": "id"}, gives=Table(tags="tags"), attributes={"admin_username": login})
    for kind, login in _SCALE_SET_USERS.items()
)


def _in_scale_set(places: Places) -> list[Elsewhere]:
    return [Elsewhere(kind, {"id": "id"}, places) for kind in _SCALE_SET_USERS]


_SCALE_SET_LOGIN = LoginTable(
    keys=_in_scale_set(_LOGIN.keys),
    user_data=_in_scale_set(_LOGIN.user_data),
    ssh_password=_in_scale_set(_LOGIN.ssh_password),
    windows=[
        Elsewhere("azurerm_windows_virtual_machine_scale_set", {"id": "id"}, "id"),
        *_in_scale_set(_LOGIN.windows),
    ],
    winrm_protocols=_in_scale_set(_LOGIN.winrm_protocols),
    password=_in_scale_set(_PASSWORD),
)

TABLES = {
    "data.azurerm_virtual_machine_scale_set": _MACHINE._replace(
        members="instances", id="virtual_machine_id", joins=_SCALE_SETS, login=_SCALE_SET_LOGIN
    ),
    "azurerm_linux_virtual_machine": _MACHINE,
    "azurerm_windows_virtual_machine": _MACHINE._replace(login=_LOGIN._replace(windows="id")),
    "azurerm_virtual_machine": Table(
        name=["name", "os_profile[0].computer_name"],
        tags="tags",
        zone=["zones[]", "location"],
        user="os_profile[0].admin_username",
        login=_LOGIN,
        joins=(_INTERFACE,),
    ),
}

_CLAIMS = ("name", "network_interface_ids[]", "os_disk[].name", "os_managed_disk_id")
TRAFFIC = TrafficTable(
    balancers=(
        "azurerm_application_gateway",
        "azurerm_cdn_frontdoor_origin",
        "azurerm_lb_backend_address_pool_address",
        "azurerm_network_interface_application_gateway_backend_address_pool_association",
        "azurerm_network_interface_backend_address_pool_association",
        "azurerm_network_interface_nat_rule_association",
        "azurerm_traffic_manager_azure_endpoint",
        "azurerm_traffic_manager_external_endpoint",
    ),
    dns=[f"azurerm_{zone}_{kind}_record" for zone in ("dns", "private_dns") for kind in ("a", "aaaa", "cname", "srv")],
    addresses=("azurerm_public_ip",),
    claims={
        "azurerm_linux_virtual_machine": _CLAIMS,
        "azurerm_windows_virtual_machine": _CLAIMS,
        "azurerm_virtual_machine": [
            "name",
            "network_interface_ids[]",
            *(f"storage_{disk}_disk[].{field}" for disk in ("os", "data") for field in ("name", "managed_disk_id")),
        ],
    },
    attachments={"azurerm_virtual_machine_data_disk_attachment": "managed_disk_id"},
)
