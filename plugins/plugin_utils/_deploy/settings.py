# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The project and the variables of a deployment.

Where the state is comes from the inventory file alone, so that the plan and the hosts cannot be of different states.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from ansible.parsing.dataloader import DataLoader
from ansible.template import Templar

from .._ansible.templating import load_options, resolve
from .._common.errors import HandoffError, listing
from .._common.log import Log
from .._desired_count.counts import desired_counts
from .._desired_count.options import read_options
from .._sources.discovery import selected_workspace
from .._sources.options import SOURCE_OPTIONS, read_source_options
from .._sources.stores import is_glob

PLUGIN = "handoff.terraform.inventory"
FROM_INVENTORY = ("project_path", "workspace", "backend_config", "backend_config_files")


def source_options(sources: Iterable[str], loader: DataLoader, templar: Templar) -> dict[str, Any]:
    """Those of the one inventory file of ours, with absolute paths."""
    paths = [
        file for source in map(Path, sources) for file in (sorted(source.iterdir()) if source.is_dir() else [source])
    ]
    files = {path: load_options(loader, path) for path in paths if path.suffix in (".yml", ".yaml") and path.is_file()}
    ours = [path for path, content in files.items() if isinstance(content, Mapping) and content.get("plugin") == PLUGIN]
    if len(ours) != 1:
        raise HandoffError(
            f"Give exactly one inventory file with `plugin: {PLUGIN}`, as in `-i terraform.yml`: it says which project "
            f"to apply. Found: {listing(map(str, ours)) or 'none'}."
        )
    path, base = ours[0], ours[0].absolute().parent
    given = {name: resolve(templar, name, files[path].get(name)) for name in (*SOURCE_OPTIONS, "sources")}
    request, *others = read_source_options(given, base)
    places = [*request.project_path[1:], *request.workspace[1:], *request.state_file]
    if others or places or any(map(is_glob, (*request.project_path, *request.workspace))):
        raise HandoffError(
            f"{path} reads a state_file or several states, but only one project and workspace can be applied. "
            "Use an inventory file that names just that one."
        )
    folder = base / Path(*request.project_path).expanduser()
    return {name: getattr(request, name) or None for name in SOURCE_OPTIONS} | {
        "project_path": str(folder),
        "workspace": request.workspace[0] if request.workspace else None,
        "backend_config_files": list(map(str, request.backend_config_files)),
    }


def state_identity(source: Mapping[str, Any]) -> list[Any]:
    folder = Path(source["project_path"]).resolve()
    return [
        str(folder),
        source["workspace"] or selected_workspace(folder),
        source["backend_config"],
        source["backend_config_files"],
    ]


def live_counts(services: object, source: Mapping[str, Any], log: Log) -> dict[str, int]:
    """For each Terraform variable in `handoff_ecs_services`, the count that its service should keep."""
    if not isinstance(services, dict):
        raise HandoffError(
            "handoff_ecs_services must map a Terraform variable to a service, or to `service` and options."
        )
    counts = {}
    for variable, entry in services.items():
        given = dict(entry) if isinstance(entry, dict) else {"service": entry}
        if not (service := given.pop("service", None)):
            raise HandoffError(f"handoff_ecs_services.{variable} lacks `service`: a name, an ARN or an address.")
        options = read_options({**source, "missing_state": "empty", **given})
        (count,) = desired_counts([str(service)], options, Path(source["project_path"]), log)
        counts[variable] = count.desired_count
    return counts
