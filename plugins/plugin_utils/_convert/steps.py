# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One provisioner block as tasks."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from .._hcl.blocks import Block
from .._hcl.expressions import Expression, Literal, Name
from .code import Code, as_text, choose, compose, constant, function, sequence
from .connections import Connection, read_connection
from .kinds import ANY
from .names import task_name
from .project import ProvisionedResource, Unconvertible
from .scope import Context, Scope
from .targets import ITEM, Target, group_of, target_of
from .text import as_data, concatenate
from .vendors import META_ARGUMENTS, ROLES, role_variables

Task = dict[str, Any]

_ARGUMENTS = {
    "file": ("source", "content", "destination"),
    "remote-exec": ("inline", "script", "scripts"),
    "local-exec": ("command", "interpreter", "working_dir", "environment", "quiet"),
}


@dataclass
class ConvertedStep:
    resource: ProvisionedResource
    provisioner: Block
    task: Task = field(default_factory=dict)
    login: dict[str, Any] = field(default_factory=dict)
    """The connection's variables."""
    problem: str | None = None

    @property
    def kind(self) -> str:
        return self.provisioner.labels[0]

    @property
    def destroys(self) -> bool:
        return _keyword(self.provisioner.get("when")) == "destroy"

    @property
    def continues(self) -> bool:
        return _keyword(self.provisioner.get("on_failure")) == "continue"

    @property
    def group(self) -> str | None:
        return group_of(self.resource, destroy=self.destroys)


def _keyword(expression: Expression | None) -> object:
    match expression:
        case Name(name=word) | Literal(value=word):
            return word
    return None


def convert_step(context: Context, resource: ProvisionedResource, provisioner: Block, number: int) -> ConvertedStep:
    step = ConvertedStep(resource, provisioner)
    try:
        _check_keywords(provisioner)
        _fill(step, target_of(context, resource, destroy=step.destroys), f"{resource.address} step {number}")
    except Unconvertible as error:
        step.problem = f"{error.span.where}: `{error.quote or context.secrets.quote(error.span)}`: {error}."
        message = f"Not converted. {step.problem} Write this step by hand."
        step.task, step.login = {"name": f"Do the {step.kind} step", "ansible.builtin.fail": {"msg": message}}, {}
    return step


def _check_keywords(provisioner: Block) -> None:
    for name, words in {"when": ("create", "destroy"), "on_failure": ("continue", "fail")}.items():
        if (value := provisioner.get(name)) and _keyword(value) not in words:
            raise Unconvertible(value.span, f"{name} is {' or '.join(words)}")


def _fill(step: ConvertedStep, target: Target, label: str) -> None:
    scope, block = target.scope, step.provisioner
    if step.kind not in (*_ARGUMENTS, *ROLES):
        raise Unconvertible(block.span, "this provisioner has no counterpart", quote=f'provisioner "{step.kind}"')
    connection = Connection({}, None, None)
    if step.kind != "local-exec":
        connection = read_connection(scope, step.resource, block, on_machine=bool(step.group))
    shared: Task = {"timeout": as_data(connection.timeout)} if connection.timeout else {}
    if not step.destroys:
        once = as_data(concatenate(label, " for ", target.identity)) if target.identity else label
        shared |= {"once": once} | ({"triggers": as_data(target.triggers)} if target.triggers else {})
    instances: Task = {"loop": as_data(target.loop), "loop_control": {"loop_var": ITEM.text}} if target.loop else {}
    instances |= {"when": f"{target.identity:f} != ''"} if target.identity else {}
    step.login = connection.variables
    if step.kind in ROLES:
        step.task = _role(step, role_variables(scope, block), shared, instances)
        return
    given = _given(scope, step)
    arguments = _arguments(scope, step.kind, given)
    if step.kind == "remote-exec" and connection.script_path:
        arguments["script_path"] = as_data(connection.script_path)
    if step.kind == "local-exec" and "include_sensitive" in scope.context.variables.words_of(arguments):
        arguments["quiet"] = True  # Only the state knows which of its values are sensitive.
    module = f"handoff.terraform.{step.kind.replace('-', '_')}"
    step.task = {"name": task_name(step.kind, given), module: arguments | shared, **instances}
    if scope.context.variables.reveals_secret(arguments):
        step.task["no_log"] = True
    if step.continues:
        step.task |= {"register": "outcome", "ignore_errors": True, "ignore_unreachable": True}


def _given(scope: Scope, step: ConvertedStep) -> dict[str, Code]:
    given = {name: value for name, value in step.provisioner.arguments.items() if name not in META_ARGUMENTS}
    for name in sorted(given.keys() - set(_ARGUMENTS[step.kind])):
        raise Unconvertible(given[name].span, "the provisioner has no such argument", quote=name)
    return {name: code for name, value in given.items() if not (code := scope.code(value)).is_null}


def _arguments(scope: Scope, kind: str, given: dict[str, Code]) -> Task:
    arguments: Task = {}
    for name, code in given.items():
        if name in ("source", "script") or (name == "working_dir" and scope.context.project_path != "."):
            arguments[name] = as_data(_optional_path(scope, code))
        elif name == "scripts":
            arguments[name] = as_data(scope.local_paths(code))
        elif name == "environment" and isinstance(code.members, dict):
            arguments[name] = {key: _scalar(value) for key, value in code.members.items()}
        elif name in ("inline", "interpreter") and isinstance(code.members, list):
            arguments[name] = _lines(code.members)
        else:
            arguments[name] = _scalar(code)
    if kind == "local-exec" and "working_dir" not in given and scope.context.project_path != ".":
        arguments["working_dir"] = as_data(scope.context.project_dir)
    return arguments


def _optional_path(scope: Scope, code: Code) -> Code:
    """A null stays null, which to our modules means that the argument is not given."""
    if code.kind != ANY:
        return scope.local_path(as_text(code))
    return choose(compose("{:f} is none", code), constant(None), scope.local_path(code))


def _scalar(code: Code) -> Any:
    return as_data(as_text(code) if code.kind.is_number and not code.fixed else code)


def _lines(items: list[Code]) -> Any:
    """Terraform 0.11 spreads a list that stands in a list."""
    if any(item.kind.is_sequence for item in items):
        return as_data(function("flatten", sequence(items)))
    return [_scalar(item) for item in items]


def _role(step: ConvertedStep, variables: Task, shared: Task, instances: Task) -> Task:
    role, tool = ROLES[step.kind], step.kind.partition("-")[0].capitalize()
    run: Task = {
        "name": f"Run {tool}",
        "ansible.builtin.include_role": {"name": f"handoff.terraform.{role}"},
        **instances,
    }
    run["vars"] = variables
    tasks = [run]
    if not step.destroys:
        # A role has no `once`, so an empty step keeps the marker for it.
        marker: Task = {"handoff.terraform.remote_exec": {"inline": ["exit 0"], **shared}, **instances}
        among_due = "instance in due.results | select('changed') | map(attribute='instance')"
        run["when"] = among_due if "loop" in instances else "due is reachable and due is changed"
        ask = {"name": f"Ask whether {tool} is due", **marker, "check_mode": True, "register": "due"}
        tasks = [ask, run, {"name": f"Note that {tool} has run", **marker}]
    block: Task = {"name": f"Hand the machine to {tool}", "block": tasks}
    if step.continues:
        rescue = {"name": f"Go on without {tool}", "ansible.builtin.debug": {"msg": "on_failure is continue."}}
        block = {"name": block["name"], "ignore_unreachable": True, "block": tasks, "rescue": [rescue]}
    return block
