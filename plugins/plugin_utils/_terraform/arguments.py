# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The options of the apply module. Checking their names must not cost the import of all that runs Terraform."""

from __future__ import annotations

from typing import Any

_NOT_EMPTY = {"type": "str", "empty": "error"}
_TEXTS = {"type": "list", "elements": "str"}
_OFF = {"type": "bool", "default": False}

ARGUMENTS: dict[str, dict[str, Any]] = {
    "project_path": _NOT_EMPTY,
    "state": {"type": "str", "default": "present", "choices": ["present", "absent", "planned"]},
    "binary_path": {"type": "str"},
    "workspace": _NOT_EMPTY,
    "variables": {"type": "dict"},
    "variables_files": _TEXTS,
    "targets": _TEXTS,
    "replace": _TEXTS,
    "plan_file": _NOT_EMPTY,
    "check_destroy": _OFF,
    "include_sensitive": _OFF,
    "backend_config": {"type": "dict"},
    "backend_config_files": _TEXTS,
    "plugin_paths": _TEXTS,
    "init_reconfigure": _OFF,
    "provider_upgrade": _OFF,
    "parallelism": {"type": "int"},
    "lock": {"type": "bool", "default": True},
    "lock_timeout": {"type": "raw"},
}
