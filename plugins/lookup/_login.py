# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later

from __future__ import annotations

DOCUMENTATION = r"""
name: _login
short_description: Internal to the inventory's secret variables
version_added: 1.1.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - The inventory's secret variables call this when a play needs their values. Do not call it yourself.
options:
  _terms:
    description: The inventory file, percent-encoded, and the name of the secret.
    type: list
    elements: str
    required: true
"""

EXAMPLES = r"""
# terraform.yml
plugin: handoff.terraform.inventory
login: auto
"""

RETURN = r"""
_raw:
  description: A variable's value, a password, or the path of a file with a private key.
  type: list
  elements: raw
"""

from pathlib import Path
from typing import Any, cast
from urllib.parse import unquote

from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar

from ..plugin_utils._ansible.login import login_value
from ..plugin_utils._ansible.lookup import Lookup


class LookupModule(Lookup):
    def find(self, terms: list[str], options: dict[str, Any]) -> list[Any]:
        inventory_file, name = terms
        loader, templar = cast(DataLoader, self._loader), cast(Templar, self._templar)
        return [login_value(name, Path(unquote(inventory_file)), loader, templar)]
