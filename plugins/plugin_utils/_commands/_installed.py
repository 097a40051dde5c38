# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where this copy of the collection is, and its version. Galaxy, pip and a checkout each lay it out differently."""

from __future__ import annotations

import json
import re
from pathlib import Path

_COLLECTION = Path(__file__).absolute().parents[3]
COLLECTIONS_FOLDER = _COLLECTION.parents[2]
"""The folder that holds `ansible_collections`."""


def version() -> str:
    """Return the version, from the manifest that Galaxy writes in place of `galaxy.yml`, or else from that file."""
    if (manifest := _COLLECTION / "MANIFEST.json").exists():
        return str(json.loads(manifest.read_bytes())["collection_info"]["version"])
    (found,) = re.findall(r"(?m)^version: (.+)$", (_COLLECTION / "galaxy.yml").read_text())
    return str(found)
