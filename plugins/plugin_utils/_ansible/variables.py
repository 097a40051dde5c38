# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The variables of every host, as a task on the controller sees them."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from .._deploy.variable_names import check_variable_names


def host_variables(variables: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """Return the variables of each host in the inventory. A value is rendered only when it is read."""
    return {name: variables["hostvars"][name] for name in variables["groups"]["all"]}


def check_variables(variables: Mapping[str, Any]) -> None:
    """Refuse a variable that is meant for a deployment but would be ignored. `variables` are those of localhost."""
    check_variable_names(variables, host_variables(variables))
