# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The built-in tables, by resource type."""

from __future__ import annotations

from ..table import Table
from . import aws, azure, google, hosting, hypervisors, ibm, openstack, oracle

TABLES: dict[str, Table] = {
    kind: table
    for cloud in (aws, azure, google, hosting, hypervisors, ibm, openstack, oracle)
    for kind, table in cloud.TABLES.items()
}
