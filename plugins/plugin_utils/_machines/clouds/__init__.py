# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The built-in tables, by resource type. The key of a data source starts with `data.`."""

from __future__ import annotations

from ..table import Table, TrafficTable
from . import aws, azure, containers, edge, google, hosting, hypervisors, ibm, openstack, oracle, proxmox

_CLOUDS = (aws, azure, containers, google, hosting, hypervisors, ibm, openstack, oracle, proxmox)

TABLES: dict[str, Table] = {kind: table for cloud in _CLOUDS for kind, table in cloud.TABLES.items()}
TRAFFIC_TABLES: list[TrafficTable] = [cloud.TRAFFIC for cloud in (*_CLOUDS, edge)]
