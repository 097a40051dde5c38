# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The file that holds one resource's steps."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from ..translating.steps import ConvertedResource, ConvertedStep
from ..translating.values import Condition, Jinja
from .yaml_text import commented, document, dump, with_children

_LAST_KEYS = ("block", "rescue")
"""ansible-lint wants these after a task's other keys."""


def task_file(converted: ConvertedResource, *, destroy: bool) -> str:
    """Return the file's text. What several steps share stands once, on a block around them all."""
    steps, address = converted.steps, converted.resource.address
    login = _shared_login(steps)
    own_logins = [{} if login else step.login for step in steps]
    used = [_used_by([step.task, own], converted.variables) for step, own in zip(steps, own_logins, strict=True)]
    counts = Counter(name for names in used for name in names)
    common = _used_by([login, *(Jinja.of(name) for name, count in counts.items() if count > 1)], converted.variables)
    names, tasks = Counter[str](), []
    for step, own_login, variables in zip(steps, own_logins, used, strict=True):
        name = step.task["name"]
        names[name] += 1
        own = own_login | {name: value for name, value in variables.items() if name not in common}
        tasks.append(_task(step, f"{name} ({names[name]})" if names[name] > 1 else name, own))
    head: dict[str, Any] = {"name": f"{'Prepare to destroy' if destroy else 'Provision'} {address}"}
    comment = f"The steps of {address}, for each instance that is {'about to be destroyed' if destroy else 'new'}."
    if destroy and converted.resource.creates_before_destroying:
        head["when"] = "not tf_instance.replaced"
        comment += " As in Terraform, a replacement under create_before_destroy skips them."
    if login or common:
        head["vars"] = login | common
    return document(comment, [with_children(head, "block", tasks)] if len(head) > 1 else tasks)


def _shared_login(steps: list[ConvertedStep]) -> dict[str, Any]:
    """Return the connection, if all steps have the same. A step on the controller must not fail for a missing key."""
    logins = [step.login for step in steps]
    return logins[0] if all(login == logins[0] for login in logins) else {}


def _task(step: ConvertedStep, name: str, variables: dict[str, Any]) -> str:
    task = step.task | {"name": name} | ({"vars": variables} if variables else {})
    task = dict(sorted(task.items(), key=lambda member: member[0] in _LAST_KEYS))
    first, rest = dump([task]).split("\n", 1)
    # ansible-lint takes !unsafe text for a template, and a script's tabs for a mistake.
    broken = {"jinja[invalid]": "!unsafe" in rest, "no-tabs": "\t" in rest or "\\t" in rest}
    waived = " ".join(rule for rule, is_broken in broken.items() if is_broken)
    waiver = waived and f"  # noqa: {waived}"
    origin = commented(f"{step.provisioner.block.span.where}: {step.provisioner.title}")
    return f"{origin}{first}{waiver}\n{rest}"


def _used_by(data: Any, variables: Mapping[str, Any]) -> dict[str, Any]:
    """Return the variables that some YAML data needs, directly or not."""
    names: set[str] = set()
    pending = [data]
    while pending:
        match pending.pop():
            case dict() as members:
                pending += members.values()
            case list() as items:
                pending += items
            case Condition() as condition:
                pending.append(Jinja.of(condition))
            case Jinja() as text:
                code = re.sub("'[^']*'", "", " ".join(re.findall(r"(?s)\{\{.*?\}\}", text)))
                found = variables.keys() & set(re.findall(r"\w+", code)) - names
                names |= found
                pending += [variables[name] for name in found]
    return {name: value for name, value in variables.items() if name in names}
