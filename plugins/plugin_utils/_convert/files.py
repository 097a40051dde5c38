# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Steps, put together into the files that the user gets."""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

from .scope import Context
from .steps import ConvertedStep
from .variables import Variable
from .yaml_text import commented, document, dump, with_children

INVENTORY, PLAYBOOK = "terraform.yml", "provision.yml"
DESTROY_FILES = {
    "handoff_destroy_tasks": "destroy-machines.yml",
    "handoff_controller_destroy_tasks": "destroy-others.yml",
}
_CHECK = {
    "name": "Check the inventory",
    "hosts": "localhost",
    "gather_facts": False,
    "tasks": [
        {
            "name": "Stop if the state was not read",
            "ansible.builtin.fail": {"msg": f"Give the inventory with -i {INVENTORY}, and see the warnings above."},
            "when": "'terraform' not in groups",
        }
    ],
}


def render(context: Context, steps: list[ConvertedStep], variables: dict[str, Variable]) -> dict[str, str]:
    """The text of each file, by its path below the output folder."""
    creation = [step for step in steps if not step.destroys]
    files = {INVENTORY: _inventory(context)}
    if creation:
        plays = [dump([_CHECK])] + [_play(own) for own in _by_resource(creation)]
        files[PLAYBOOK] = document(
            "What the provisioners did at creation. Each step runs once for each machine.", plays
        )
    settings: dict[str, Any] = {}
    for (setting, name), on_machines in zip(DESTROY_FILES.items(), (True, False), strict=True):
        if chosen := [step for step in steps if step.destroys and bool(step.group) == on_machines]:
            blocks = [_destroy_block(own) for own in _by_resource(chosen)][::-1]
            files[name] = document("The deploy and destroy playbooks run these before the resources go.", blocks)
            settings[setting] = name
    # A folder group_vars/all hides the file group_vars/all.yml.
    name = "all/provisioners.yml" if (context.output / "group_vars/all").is_dir() else "all.yml"
    return files | {f"group_vars/{name}": _variables(variables, settings)}


def _by_resource(steps: list[ConvertedStep]) -> Iterator[list[ConvertedStep]]:
    return (list(own) for _, own in itertools.groupby(steps, lambda step: step.resource))


def _inventory(context: Context) -> str:
    options: dict[str, Any] = {"plugin": "handoff.terraform.inventory"}
    options |= {"project_path": context.project_path} if context.project_path != "." else {}
    options |= {"group_by": ["resource"]} | ({"attributes": sorted(context.attributes)} if context.attributes else {})
    return f"---\n{dump(options)}"


def _shared_login(steps: list[ConvertedStep]) -> dict[str, Any]:
    """The connection, if the steps agree on one. A variable that it lacks would hide an unconverted step's message."""
    logins = [step.login for step in steps if step.login]
    agreed = logins and all(login == logins[0] for login in logins)
    return logins[0] if agreed and not any(step.problem for step in steps) else {}


def _tasks(steps: list[ConvertedStep], shared: dict[str, Any]) -> list[str]:
    texts, seen = [], Counter[str]()
    for step in steps:
        task = dict(step.task)
        seen[task["name"]] += 1
        task["name"] += f" ({seen[task['name']]})" * (seen[task["name"]] > 1)
        if step.login and not shared:
            rest: dict[str, Any] = {key: task.pop(key) for key in ("block", "rescue") if key in task}
            task |= {"vars": step.login, **rest}
        first, rest_of_task = dump([task]).split("\n", 1)
        # ansible-lint takes !unsafe text for a template.
        waiver = "  # noqa: jinja[invalid]" * ("!unsafe" in rest_of_task)
        origin = commented(f'{step.provisioner.span.where}: provisioner "{step.kind}"')
        texts.append(f"{origin}{first}{waiver}\n{rest_of_task}")
    return texts


def _play(steps: list[ConvertedStep]) -> str:
    play = {"name": f"Provision {steps[0].resource.address}", "hosts": steps[0].group or "localhost"}
    # As in Terraform, what depends on a resource does not go ahead after that has failed.
    head: dict[str, Any] = play | {"gather_facts": False, "any_errors_fatal": True}
    shared = _shared_login(steps)
    return with_children(head | ({"vars": shared} if shared else {}), "tasks", _tasks(steps, shared))


def _destroy_block(steps: list[ConvertedStep]) -> str:
    head: dict[str, Any] = {"name": f"Prepare to destroy {steps[0].resource.address}"}
    head |= {"when": f"'{steps[0].group}' in group_names"} if steps[0].group else {}
    shared = _shared_login(steps)
    return with_children(head | ({"vars": shared} if shared else {}), "block", _tasks(steps, shared))


def _variables(variables: dict[str, Variable], settings: dict[str, Any]) -> str:
    parts = [dump(settings | {"handoff_wait": False}, "For the deploy playbook. Each step waits for its own login.")]
    for name, variable in variables.items():
        if not variable.supplied:
            parts.append(dump({name: variable.data}, variable.origin))
        elif variable.data:
            parts.append(dump({name: variable.data}, f"{variable.origin}: yours to supply"))
        else:
            parts.append(
                commented(f"{name}: yours to supply, from a vault or with -e. It stands for {variable.origin}.")
            )
    return document("The values that the steps use.", parts)
