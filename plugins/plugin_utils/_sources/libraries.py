# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The libraries that sources need, so that a user who lacks several learns of them all at once."""

from __future__ import annotations

import re
from pathlib import Path

from .._common.errors import lacking
from .layout import configuration_texts
from .options import SourceOptions

PARSER = {"hcl2": "python-hcl2>=8.3"}
SDKS = {
    "azurerm": {
        "azure.identity": "azure-identity",
        "azure.mgmt.storage": "azure-mgmt-storage",
        "azure.storage.blob": "azure-storage-blob",
    },
    "gcs": {"google.cloud.storage": "google-cloud-storage"},
    "kubernetes": {"kubernetes": "kubernetes"},
    "pg": {"psycopg": "psycopg[binary]"},
    "s3": {"boto3": "boto3"},
}
"""For each backend that needs any, its modules and the packages that hold them."""

# Finds a backend's type in HCL and in JSON, for when the parser itself is what is missing.
_BACKEND_TYPE = r'(?m)^[^#/\n]*?\bbackend"?[\s:\[{]+"?(\w+)'


def lacking_for_project(folder: Path, options: SourceOptions, kind: str | None) -> list[str]:
    """Return the packages that a project's backend and its record lack. `kind` is the backend's type, if known."""
    kind = kind or options.backend_type
    kinds = [kind] if kind else re.findall(_BACKEND_TYPE, "\n".join(configuration_texts(folder).values()))
    if isinstance(options.record, dict):
        kinds.append(options.record["backend_type"])
    needed = [{} if options.backend_type else PARSER, *(SDKS.get(one, {}) for one in kinds)]
    return [package for libraries in needed for package in lacking(libraries)]
