# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The progress files of releases before 1.2, which a deployment takes over into the record and then deletes."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from .._common.errors import HandoffError
from .._common.markers import Marker, fingerprint
from .._sources.discovery import selected_workspace
from .._sources.source import Source
from .._state.identity import Identity
from .._state.model import Resource
from . import ledger
from .life import Life, Phase, Way

_VERSIONS = (1, 2)
"""Version 1 has `addresses` alone."""
_SETS = ("addresses", "updated", "on_trial", "in_place", "passed", "spent", "requested")
_IDENTITY_MAPS = ("begun", "forced")


def progress_files(source: Source, home: Path, folder: Path | None) -> list[Path]:
    """Return the files that exist for a state. `home` is Ansible's, and `folder` is `handoff_progress_path`."""
    options, project = source.options, Path(source.options.project_path[0]).resolve()
    workspace = source.workspace if options.workspace else selected_workspace(project)
    state = [str(project), workspace, options.backend_config or None, list(map(str, options.backend_config_files))]
    whole_place = str(project) if source.is_terragrunt_unit else source.origin
    paths = [
        home / "handoff" / Marker.of("created", state).name,
        (folder or home / "handoff/created")
        / f"{fingerprint([source.place if folder else whole_place, source.workspace])}.json",
    ]
    return list(filter(Path.exists, paths))


def read_progress(paths: Iterable[Path], lineage: str, resources: Mapping[str, Resource]) -> list[ledger.Event]:
    """Return the events that say what the files do."""
    events = []
    new: set[str] = set()
    for path in paths:
        fields = _parse(path)
        if fields["lineage"] in ("", lineage):
            new |= fields["addresses"]  # A later file says more about a machine, and does not make it less new.
            events += _events(fields | {"addresses": new}, resources)
        elif lineage and any(fields[name] for name in (*_SETS[:5], *_IDENTITY_MAPS)):
            raise HandoffError(
                f"{path} holds an unfinished deployment of another state that was at the same place. "
                "Give each project its own handoff_progress_path, or delete the file if that state is gone."
            )
    return events


def _events(fields: Mapping[str, Any], resources: Mapping[str, Resource]) -> list[ledger.Event]:
    def now(address: str) -> Identity | None:
        resource = resources.get(address)
        return resource and Identity.of(resource.attributes, (), resource.tainted)

    requested = {
        address: None if address in fields["spent"] else fields["begun"].get(address) or now(address)
        for address in fields["requested"]
    }
    events = [ledger.began(fields["plan"], requested), ledger.spent(fields["spent"]), ledger.forced(fields["forced"])]
    for address in sorted({*fields["addresses"], *fields["updated"], *fields["on_trial"], *fields["begun"]}):
        is_new, in_batch = address in fields["addresses"], address in fields["on_trial"]
        is_updated = address in fields["updated"] and not is_new
        way = Way.UPDATE if address in fields["in_place"] or (is_updated and not in_batch) else Way.REPLACE
        if address in fields["begun"]:
            phase = Phase.CHANGING
        elif address in fields["passed"] and not in_batch:
            phase = Phase.PASSED
        else:
            phase = Phase.UNCONFIGURED if is_new or is_updated else Phase.DRAINING
        old = fields["begun"].get(address, now(address))
        life = Life(phase, way, "", old, in_batch, phase is Phase.DRAINING, is_new, is_updated)
        events.append(ledger.entered(address, life))
    return events


def _parse(path: Path) -> dict[str, Any]:
    try:
        stored: dict[str, Any] = json.loads(path.read_bytes())
        if stored.pop("version") in _VERSIONS:
            fields: dict[str, Any] = {name: str(stored.pop(name, "")) for name in ("lineage", "plan")}
            fields |= {name: set(stored.pop(name, ())) for name in _SETS}
            for name in _IDENTITY_MAPS:
                fields[name] = {address: old and Identity(*old) for address, old in stored.pop(name, {}).items()}
            if not stored:
                return fields
    except OSError as error:
        raise HandoffError(f"Cannot read {path}: {error.strerror}.") from None
    except (AttributeError, KeyError, TypeError, ValueError):
        pass
    raise HandoffError(f"{path} is damaged. Restore it, or delete it to forget which machines are unfinished.")
