# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The files that the user gets."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ..._inventory.instances import group_of
from ..._provisioning.leaving import TASKS as DESTRUCTION_TASKS
from ..reading.provisioners import Provisioner
from ..translating.steps import ConvertedResource
from ..translating.values import INSTANCE, Jinja
from .task_files import task_file
from .yaml_text import commented, document, dump, with_children

INVENTORY, PLAYBOOK = "terraform.yml", "provision.yml"
CREATION_TASKS = "tasks/provision"
_SETTINGS_COMMENT = "For the deploy and destroy playbooks."
_OUR_SETTINGS = (_SETTINGS_COMMENT, "The values that the steps use.")
"""The first comment of a `group_vars/all.yml` that this release, or 1.0, wrote."""

_INSTANCE_VARIABLES = ("ansible_host", "tf_address", "tf_id", "tf_source", "tf_workspace")

Stages = list[list[ConvertedResource]]


class Places(NamedTuple):
    output: Path
    project_path: str
    """As seen from the output folder."""
    var_files: list[str]
    """As seen from the project."""


def render(creation: Stages, destruction: Stages, places: Places) -> dict[str, str]:
    """Return the text of each file, by its path below the output folder."""
    files = {INVENTORY: _inventory([*creation, *destruction], places)}
    if creation:
        plays = [_first_play(creation), *(_play(stage, places) for stage in creation)]
        comment = "What the provisioners did at creation. Each play waits for the resources of those before it."
        files[PLAYBOOK] = document(comment, plays)
    for folder, stages in ((CREATION_TASKS, creation), (DESTRUCTION_TASKS, destruction)):
        for converted in (converted for stage in stages for converted in stage):
            files[f"{folder}/{converted.resource.address}.yml"] = task_file(converted, destroy=stages is destruction)
    if name := _settings_file(places.output, is_needed=bool(destruction)):
        files[name] = _settings(destruction, places)
    return files


def outdated_files(staying: Iterable[Provisioner], output: Path) -> list[str]:
    """Return the files with which an earlier conversion would still run these steps."""
    names = (f"{DESTRUCTION_TASKS if one.destroys else CREATION_TASKS}/{one.resource.address}.yml" for one in staying)
    found = [name for name in names if (output / name).is_file()]
    has_plays = any(name.startswith(f"{CREATION_TASKS}/") for name in found) and (output / PLAYBOOK).is_file()
    return [*found, PLAYBOOK] if has_plays else found


def _settings_file(output: Path, *, is_needed: bool) -> str | None:
    """Return a place for the settings that neither overwrites the user's own variables nor hides them."""
    if (output / "group_vars/all").is_dir():
        return "group_vars/all/provisioners.yml"
    texts = (path.read_text(errors="replace") for path in output.glob("group_vars/all*") if path.stem == "all")
    if all(text.removeprefix("---\n# ").startswith(_OUR_SETTINGS) for text in texts):
        return "group_vars/all.yml"
    if (output / "host_vars/localhost").is_dir():
        return "host_vars/localhost/provisioners.yml" if is_needed else None
    return "host_vars/localhost.yml" if is_needed else None


def _addresses(*stages: list[ConvertedResource]) -> list[str]:
    return [converted.resource.address for stage in stages for converted in stage]


def _inventory(stages: Stages, places: Places) -> str:
    options: dict[str, Any] = {"plugin": "handoff.terraform.inventory"}
    if places.project_path != ".":
        options["project_path"] = places.project_path
    options["group_by"] = ["resource"]
    options["instances"] = list(dict.fromkeys(_addresses(*stages)))
    return f"---\n{dump(options)}"


def _first_play(creation: Stages) -> str:
    find = {
        "name": "Compare the resources with the project and its state",
        "handoff.terraform.find_instances": {"resources": _addresses(*creation)},
        "register": "tf_found",
    }
    add = {
        "name": "Add the hosts that the inventory lacks",
        "ansible.builtin.add_host": {
            **{name: Jinja.of(f"item.{name}") for name in ("name", "groups")},
            **{name: Jinja.of(f"item.{name} | default(omit)") for name in _INSTANCE_VARIABLES},
        },
        "loop": Jinja.of("tf_found.hosts"),
        "changed_when": False,
    }
    head = {"name": "Find the instances", "hosts": "localhost,all", "gather_facts": False, "run_once": True}
    play = with_children(head, "tasks", [dump([find]), dump([add])])
    comment = commented("If --limit leaves out localhost, another host stands in. Nothing connects to it.")
    return comment + play.replace("\n", "  # noqa: run-once[play]\n", 1)


def _play(stage: list[ConvertedResource], places: Places) -> str:
    first, *others = addresses = _addresses(stage)
    head = {
        "name": f"Provision {first}" + (f" and {len(others)} more" if others else ""),
        "hosts": [*map(group_of, addresses)] if others else group_of(first),
        "strategy": "ansible.builtin.host_pinned",
        "gather_facts": False,
    }
    variables = {one.resource.address: one.root_variables for one in stage if one.root_variables}
    options = {"state": "started", "var_files": places.var_files, "variables": variables}
    start = {name: value for name, value in options.items() if value}
    steps = Jinja(f"{CREATION_TASKS}/{Jinja.of(f'{INSTANCE}.resource') if others else first}.yml")
    due = {"when": f"{INSTANCE}.due"}
    tasks = [
        {"name": "See whether the instance is new", "handoff.terraform.provisioning": start, "register": INSTANCE},
        {"name": "Run its steps", "ansible.builtin.include_tasks": steps, **due},
        {"name": "Record it as provisioned", "handoff.terraform.provisioning": {"state": "finished"}, **due},
    ]
    return with_children(head, "tasks", [dump([task]) for task in tasks])


def _settings(destruction: Stages, places: Places) -> str:
    parts = [dump({"handoff_wait": False}, "Each step waits for its own login.")]
    if destruction:
        settings: dict[str, Any] = {"tasks": DESTRUCTION_TASKS, "stages": list(map(_addresses, destruction))}
        if places.var_files:
            settings["var_files"] = places.var_files
        comment = "The resources that have destroy-time steps. Each stage waits for the one before it."
        parts.append(dump({"handoff_deprovision": settings}, comment))
    return document(_SETTINGS_COMMENT, parts)
