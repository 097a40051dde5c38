# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The names of the variables that steer a deployment. Ansible ignores a variable that nobody reads; we must not."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from .._common.errors import HandoffError, listing
from .._common.markers import fingerprint
from .._common.spelling import edit_distance, is_misspelling
from .._terraform.arguments import ARGUMENTS


def _prefixed(*names: str) -> frozenset[str]:
    return frozenset(f"handoff_{name}" for name in names)


CONTROLLER_SETTINGS = _prefixed(
    *ARGUMENTS,
    "confirm_destroy",
    "controller_destroy_tasks",
    "deprovision",
    "destroy",
    "ecs_services",
    "hold",
    "inventory",
    "lease_timeout",
    "per_source",
    "plan_only",
    "progress_path",
    "roll_updates",
    "save_plan",
    "save_summary",
    "serial",
    "sources",
)
"""The settings that are read for localhost alone."""

HOST_SETTINGS = _prefixed(
    "adopt",
    "check_tasks",
    "cloud_init",
    "destroy_tasks",
    "gather_facts",
    "provisioned_path",
    "roles",
    "tasks",
    "timeout",
    "wait",
)
"""The settings that may differ from host to host."""

_READ_BY_PLAYS = _prefixed("controller_destroy_tasks", "deprovision", "inventory", "roll_updates", "serial")
_SETTINGS = CONTROLLER_SETTINGS | HOST_SETTINGS
_RESULTS = _prefixed("applied", "batch", "configured", "converted", "plan")
_CONVERT_SETTINGS = _prefixed("exclude", "folder", "force", "output")
_SYNONYMS = {"var": "variable", "tfvar": "variable", "dir": "path", "folder": "path", "prevent": "check"}


def settings_digests(variables: Mapping[str, object]) -> dict[str, str]:
    """Return a digest of each setting that the plan reads once for the whole deployment."""
    names = CONTROLLER_SETTINGS.intersection(variables) - _READ_BY_PLAYS
    return {name: fingerprint(str(variables[name])) for name in names}


def check_same_settings(planned: Mapping[str, str], variables: Mapping[str, object], role: str) -> None:
    """Refuse a setting that a later role has, and the plan had not. `planned` are the plan's `settings_digests`."""
    if late := sorted(name for name, digest in settings_digests(variables).items() if planned.get(name) != digest):
        raise HandoffError(
            f"The role handoff.terraform.{role} is given {listing(late)}, which only the role plan reads. Nothing was "
            "applied. Set that in group_vars/all.yml, or give it with -e or to the role plan."
        )


def check_variable_names(controller: Collection[str], hosts: Mapping[str, Collection[str]]) -> None:
    """Refuse a near miss of one of our names, and a setting of the controller that only other hosts have."""
    names = set(controller).union(*hosts.values())
    unknown = names - _SETTINGS - _RESULTS - _CONVERT_SETTINGS
    if "handoff_variables_files" in names:
        unknown.discard("handoff_var_files")  # Then it is there for the convert playbook, which has that name for it.
    if misses := [f"{name} (did you mean {meant}?)" for name in sorted(unknown) if (meant := _setting_meant(name))]:
        raise HandoffError(f"Nothing reads {listing(misses)}. Correct the name, or rename a variable of your own.")
    for host, own in hosts.items():
        if misplaced := CONTROLLER_SETTINGS.intersection(own).difference(controller):
            raise HandoffError(
                f"The host {host} has {listing(sorted(misplaced))}, but Terraform runs on localhost, which does not. "
                "Move that to group_vars/all.yml, or give it with -e."
            )


def _setting_meant(name: str) -> str | None:
    """Return the setting of which this name is a near miss, if there is one."""
    prefix, _, rest = name.lower().replace("-", "_").replace("hand_off", "handoff").partition("_")
    if not is_misspelling(prefix, "handoff"):
        return None
    for setting in sorted(_SETTINGS, key=lambda setting: (edit_distance(name, setting), setting)):
        own = setting.removeprefix("handoff_")
        if _words(rest) == _words(own) or is_misspelling(rest.replace("_", ""), own.replace("_", "")):
            return setting
    return None


def _words(name: str) -> list[str]:
    """Return the words of a name, such that their order, plurals and common synonyms make no difference."""
    singulars = [word.removesuffix("s") for word in name.split("_")]
    return sorted(_SYNONYMS.get(word, word) for word in singulars)
