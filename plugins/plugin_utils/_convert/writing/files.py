# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The files that the user gets."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from ..._inventory.instances import PROVISIONING, group_of
from ..._provisioning.leaving import TASKS as DESTRUCTION_TASKS
from ..reading.provisioners import Provisioner
from ..translating.steps import ConvertedResource, Task
from ..translating.values import INSTANCE, Jinja
from .task_files import task_file
from .yaml_text import commented, document, dump, with_children

INVENTORY, PLAYBOOK = "terraform.yml", "provision.yml"
CREATION_TASKS = "tasks/provision"
_DEPLOY_COMMENT = "An apply in Terraform's own order: whatever depends on a resource waits for its steps."
_SETTINGS_COMMENT = "For the deploy and destroy playbooks."
_OUR_SETTINGS = (_SETTINGS_COMMENT, "The values that the steps use.")
"""The first comment of a `group_vars/all.yml` that this release, or 1.0, wrote."""

_INSTANCE_VARIABLES = ("ansible_host", "tf_address", "tf_id", "tf_source", "tf_workspace")

_IF_DUE = {"when": f"{INSTANCE}.due"}
_FINISH = {"name": "Record it as provisioned", "handoff.terraform.provisioning": {"state": "finished"}, **_IF_DUE}
_IMPORT = "ansible.builtin.import_playbook"
_RUN_INCLUDED = {"name": "Run the playbook that those steps include", _IMPORT: "handoff.terraform.included_playbooks"}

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
        plays = [_first_play(creation), *(play for stage in creation for play in _stage_plays(stage, places))]
        comment = "What the provisioners did at creation. Each play waits for the resources of those before it."
        files[PLAYBOOK] = document(comment, plays)
        files[deploy_playbook(places.output)] = document(_DEPLOY_COMMENT, _deploy_plays(creation, places))
    for folder, stages in ((CREATION_TASKS, creation), (DESTRUCTION_TASKS, destruction)):
        for converted in (converted for stage in stages for converted in stage):
            for number, part in enumerate(converted.rounds, 1):
                if part.steps:
                    path = _round_file(folder, converted.resource.address, number)
                    files[path] = task_file(part, destroy=stages is destruction)
            if converted.includes_playbooks:
                files[_own_playbook(converted.resource.address)] = _plays_around_playbooks(converted, places)
    if name := _settings_file(places.output, is_needed=bool(destruction or places.var_files)):
        files[name] = _settings(destruction, places)
    return files


def deploy_playbook(output: Path) -> str:
    """Return its name. Many repositories have a `deploy.yml` of their own, which not even --force should overwrite."""
    path = output / "deploy.yml"
    is_taken = path.is_file() and _DEPLOY_COMMENT not in path.read_text(errors="replace")
    return "deploy-converted.yml" if is_taken else path.name


def outdated_files(staying: Iterable[Provisioner], output: Path) -> list[str]:
    """Return the files with which an earlier conversion would still run these steps."""
    found: list[str] = []
    for step in staying:
        folder, address = DESTRUCTION_TASKS if step.destroys else CREATION_TASKS, step.resource.address
        rounds = (_round_file(folder, address, number) for number in itertools.count(1))
        found += itertools.takewhile(lambda name: (output / name).is_file(), rounds)
        if not step.destroys and (output / _own_playbook(address)).is_file():
            found.append(_own_playbook(address))
    playbooks = [name for name in (PLAYBOOK, deploy_playbook(output)) if (output / name).is_file()]
    return found + playbooks if any(name.startswith(f"{CREATION_TASKS}/") for name in found) else found


def _round_file(folder: str, address: str, number: int) -> str:
    return f"{folder}/{address}{f'.{number}' if number > 1 else ''}.yml"


def _own_playbook(address: str) -> str:
    """It is beside the main playbook, since a play's folder decides which `group_vars` it sees."""
    return f"provision-{address}.yml"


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


def _deploy_plays(creation: Stages, places: Places) -> list[str]:
    def on_localhost(name: str, tasks: list[Task]) -> str:
        head = {"name": name, "hosts": "localhost", "gather_facts": False}
        return with_children(head, "tasks", [dump([task]) for task in tasks])

    plays = [
        on_localhost("Plan", [_role("Plan", "plan"), _find(creation, deploying=True)]),
        dump([{"name": "Run the destroy-time steps", _IMPORT: "handoff.terraform.deprovision"}]),
    ]
    for stage in creation:
        head = {
            "name": f"Make {_title(stage)}",
            "hosts": [*map(group_of, _addresses(stage)), f"&{PROVISIONING}"],
            "strategy": "ansible.builtin.linear",
            "gather_facts": False,
        }
        launch = _role("Apply all that waits for no steps", "launch") | {"vars": {"handoff_wait": False}}
        plays += [with_children(head, "tasks", [dump([launch])]), *_stage_plays(stage, places)]
    return [*plays, on_localhost("Apply the rest", [_role("Apply", "apply"), _role("Finish", "finish")])]


def _role(title: str, role: str) -> Task:
    return {"name": title, "ansible.builtin.import_role": {"name": f"handoff.terraform.{role}"}}


def _find(creation: Stages, **options: bool) -> Task:
    arguments = {"resources": _addresses(*creation), **options}
    return {
        "name": "Compare the resources with the project and its state",
        "handoff.terraform.find_instances": arguments,
    }


def _title(stage: list[ConvertedResource]) -> str:
    first, *others = _addresses(stage)
    return first + (f" and {len(others)} more" if others else "")


def _first_play(creation: Stages) -> str:
    find = _find(creation) | {"register": "tf_found"}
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


def _stage_plays(stage: list[ConvertedResource], places: Places) -> list[str]:
    """Return one play for the resources that have only tasks, and an import for each that includes playbooks."""
    plain = [converted for converted in stage if not converted.includes_playbooks]
    plays = []
    if plain:
        steps = Jinja.of(f"{INSTANCE}.resource") if plain[1:] else plain[0].resource.address
        plays.append(_play(plain, [_start(plain, places), _run(Jinja(f"{CREATION_TASKS}/{steps}.yml")), _FINISH]))
    others = _addresses([converted for converted in stage if converted.includes_playbooks])
    return plays + [dump([{"name": f"Provision {one}", _IMPORT: _own_playbook(one)}]) for one in others]


def _plays_around_playbooks(converted: ConvertedResource, places: Places) -> str:
    address, rounds = converted.resource.address, converted.rounds
    plays = []
    for number, part in enumerate(rounds, 1):
        tasks = [_start([converted], places)] if number == 1 else []
        tasks += [_run(_round_file(CREATION_TASKS, address, number))] if part.steps else []
        if part is rounds[-1]:
            plays.append(_play([converted], [*tasks, _FINISH]))
        else:
            plays += [_play([converted], tasks), dump([_RUN_INCLUDED])]
    comment = f"The steps and playbooks of {address}. The play that records an instance has the first one's name."
    return document(comment, plays)


def _play(stage: list[ConvertedResource], tasks: list[Task]) -> str:
    groups = list(map(group_of, _addresses(stage)))
    head = {
        "name": f"Provision {_title(stage)}",
        "hosts": groups if groups[1:] else groups[0],
        "strategy": "ansible.builtin.host_pinned",
        "gather_facts": False,
    }
    return with_children(head, "tasks", [dump([task]) for task in tasks])


def _start(stage: list[ConvertedResource], places: Places) -> Task:
    variables = {one.resource.address: one.root_variables for one in stage if one.root_variables}
    options = {"state": "started", "var_files": places.var_files, "variables": variables}
    start = {name: value for name, value in options.items() if value}
    return {"name": "See whether the instance is new", "handoff.terraform.provisioning": start, "register": INSTANCE}


def _run(path: str) -> Task:
    return {"name": "Run its steps", "ansible.builtin.include_tasks": path, **_IF_DUE}


def _settings(destruction: Stages, places: Places) -> str:
    parts = [dump({"handoff_wait": False}, "Each step waits for its own login.")]
    if places.var_files:
        parts.append(dump({"handoff_variables_files": places.var_files}, "Terraform's -var-file."))
    if destruction:
        settings: dict[str, Any] = {"tasks": DESTRUCTION_TASKS, "stages": list(map(_addresses, destruction))}
        if places.var_files:
            settings["var_files"] = places.var_files
        comment = "The resources that have destroy-time steps. Each stage waits for the one before it."
        parts.append(dump({"handoff_deprovision": settings}, comment))
    return document(_SETTINGS_COMMENT, parts)
