# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One provisioner block as a task, or as several if it calls playbooks."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from ..._configuration.graph import uses
from ..._configuration.references import references
from ..._hcl.expressions import Call, Expression, Literal, Object, Template, Tuple
from ..._hcl.spans import Span
from ..._machines.clouds import TABLES
from ..reading.inputs import inputs
from ..reading.playbook_commands import PlaybookCommand, Script, Unreadable, calls_a_playbook, written_out
from ..reading.provisioners import ProvisionedResource, Provisioner, keyword
from .ansible_provider import playbook_arguments
from .connections import SECRET_ARGUMENTS, Connection, translate_connection
from .names import task_name
from .playbook_commands import command_parts
from .problems import Unconvertible, check_expression, may_be_for_0_11
from .secrets import Secrets
from .values import PROJECT, Condition, Jinja, Values, spread
from .vendors import ROLES, role_task, role_variables, secret_arguments

Task = dict[str, Any]

_ARGUMENTS = {
    "file": ("source", "content", "destination"),
    "remote-exec": ("inline", "script", "scripts"),
    "local-exec": ("command", "interpreter", "working_dir", "environment", "quiet"),
}
_INCLUDE = "handoff.terraform.include_playbook"
_KEYWORDS = {"when": ("create", "destroy"), "on_failure": ("continue", "fail")}


@dataclass
class ConvertedStep:
    provisioner: Provisioner
    task: Task = field(default_factory=dict)
    login: dict[str, Any] = field(default_factory=dict)
    """The variables of its connection."""
    supplied: list[str] = field(default_factory=list)
    """The variables that stand for its secrets."""
    problem: str | None = None
    not_included: str | None = None
    """Why it still calls `ansible-playbook` as a command."""

    @property
    def includes_a_playbook(self) -> bool:
        return _INCLUDE in self.task


@dataclass
class ConvertedResource:
    """The steps of one resource, for its creation or for its destruction."""

    resource: ProvisionedResource
    steps: list[ConvertedStep]
    variables: dict[str, Any]

    @property
    def rounds(self) -> list[ConvertedResource]:
        """Its steps, cut after each that includes a playbook. Plays can only run between two other plays."""
        rounds: list[list[ConvertedStep]] = [[]]
        for step in self.steps:
            rounds[-1].append(step)
            rounds += [[]] if step.includes_a_playbook else []
        return [replace(self, steps=steps) for steps in rounds]

    @property
    def includes_playbooks(self) -> bool:
        return any(step.includes_a_playbook for step in self.steps)

    @property
    def root_variables(self) -> list[str]:
        """The variables of the root module that the steps use."""
        nodes = (node for step in self.steps for node in step.provisioner.variables)
        return sorted({node.labels[0] for node in nodes if not node.module.parent})


def find_secrets(resources: Iterable[ProvisionedResource]) -> Secrets:
    """Search every step first, since an early one may repeat the text of a secret that a later one reveals."""
    secrets = Secrets()
    for resource in resources:
        for provisioner in resource.provisioners:
            connection = provisioner.connection
            named = [(f"{resource.address}.{name}", connection.get(name)) for name in SECRET_ARGUMENTS]
            for name, value in (*named, *secret_arguments(provisioner)):
                secrets.follow(resource.module, value, name, resource.block.get("for_each"))
            for value in (*provisioner.arguments.values(), *connection.values()):
                secrets.search(resource, value)
            if isinstance(user := connection.get("user"), Literal):
                secrets.harmless.add(user.value)
    return secrets


def convert_resource(provisioners: list[Provisioner], secrets: Secrets) -> ConvertedResource:
    """Convert some steps of one resource."""
    resource = provisioners[0].resource
    values = Values(resource)
    steps = [step for one in provisioners for step in _StepWriter(one, values, secrets).convert()]
    return ConvertedResource(resource, steps, values.variables)


def _as_object(span: Span, members: dict[str, Expression]) -> Expression:
    return Object(span, [Literal(span, name) for name in members], list(members.values()))


class _StepWriter:
    def __init__(self, provisioner: Provisioner, values: Values, secrets: Secrets) -> None:
        self._provisioner, self._resource, self._kind = provisioner, provisioner.resource, provisioner.kind
        self._values, self._secrets = values, secrets
        self._supplied: list[str] = []
        self._not_included: str | None = None

    def convert(self) -> list[ConvertedStep]:
        try:
            self._check_block()
            connection = self._connection()
            return [
                ConvertedStep(self._provisioner, task, connection.variables, self._supplied, None, self._not_included)
                for task in self._tasks(connection)
            ]
        except Unconvertible as error:
            problem = f"{error.span.where}: `{error.quote or self._secrets.quote(error.span)}`: {error}."
            message = f"Not converted. {problem} Write this step by hand."
            task = {"name": f"Do the {self._kind} step", "ansible.builtin.fail": {"msg": message}}
            return [ConvertedStep(self._provisioner, task, problem=problem)]

    def _check_block(self) -> None:
        block = self._provisioner.block
        if (trigger := self._provisioner.trigger) and (problem := trigger.problem()):
            raise Unconvertible(block.span, problem)
        if self._kind not in (*_ARGUMENTS, *ROLES) and not self._provisioner.is_of_the_provider:
            raise Unconvertible(block.span, "this provisioner has no counterpart", quote=f'provisioner "{self._kind}"')
        for name, words in _KEYWORDS.items():
            if (value := block.get(name)) and keyword(value) not in words:
                raise Unconvertible(value.span, f"{name} is {' or '.join(words)}")

    def _prepared(self, expression: Expression) -> Expression:
        """Return an expression that is fit to be copied into the playbook."""
        check_expression(self._resource, expression)
        redacted = self._secrets.redacted(expression)
        self._supplied += [one.root for one in references(redacted) if not one.keys and one.root != "self"]
        return redacted

    def _connection(self) -> Connection:
        if not self._provisioner.connects:
            return Connection({})
        arguments, on_machine = self._provisioner.connection, self._resource.type in TABLES
        if "host" not in arguments and not on_machine:
            quote = f'provisioner "{self._kind}"'
            raise Unconvertible(self._provisioner.block.span, "its connection has no host", quote=quote)
        prepared = {name: self._prepared(value) for name, value in arguments.items()}
        return translate_connection(prepared, self._values, on_machine=on_machine)

    def _tasks(self, connection: Connection) -> list[Task]:
        provisioner = self._provisioner
        shared = {"timeout": connection.timeout} if connection.timeout else {}
        if not provisioner.destroys:
            shared["once"] = f"{self._resource.address} step {provisioner.number}"
        if self._kind in ROLES:
            return [role_task(provisioner, role_variables(provisioner, self._values, self._prepared), shared)]
        if provisioner.is_of_the_provider:
            return [self._provider_task(shared)]
        if unknown := sorted(provisioner.arguments.keys() - _ARGUMENTS[self._kind]):
            span = provisioner.arguments[unknown[0]].span
            raise Unconvertible(span, "the provisioner has no such argument", quote=unknown[0])
        given = {name: self._prepared(value) for name, value in provisioner.arguments.items()}
        if calls_a_playbook(provisioner):
            try:
                return self._playbook_tasks(given, shared["once"] if shared else "")
            except Unreadable as reason:
                self._not_included = str(reason)
        if self._kind == "remote-exec" and connection.script_path:
            shared = {"script_path": connection.script_path} | shared
        return [self._task(given, shared)]

    def _task(self, given: dict[str, Expression], shared: dict[str, Any]) -> Task:
        arguments = {name: self._argument(name, value) for name, value in given.items()}
        if self._kind == "local-exec":
            arguments.setdefault("working_dir", Jinja.of(PROJECT))
            if any(map(self._reads_state, given.values())):
                arguments["quiet"] = True  # Only the state knows which of its values are sensitive.
        module = f"handoff.terraform.{self._kind.replace('-', '_')}"
        task: Task = {"name": task_name(self._kind, given), module: arguments | shared} | self._no_log()
        if self._provisioner.continues:
            task |= {"register": "outcome", "ignore_errors": True, "ignore_unreachable": True}
        return task

    def _no_log(self) -> Task:
        arguments = _as_object(self._provisioner.block.span, self._provisioner.arguments)
        return {"no_log": True} if self._secrets.reach(self._resource, arguments) else {}

    def _playbook_tasks(self, given: dict[str, Expression], once: str) -> list[Task]:
        command = self._prepared(written_out(self._resource.module, self._provisioner.arguments["command"]))
        parts = command_parts(self._provisioner, given | {"command": command})
        labels = [f"{once}.{number}" for number, _ in enumerate(parts, 1)] if parts[1:] else [once]
        return [
            self._task(given | {"command": part.command}, {"once": label})
            if isinstance(part, Script)
            else self._include_task(part, label)
            for part, label in zip(parts, labels, strict=True)
        ]

    def _include_task(self, call: PlaybookCommand, once: str) -> Task:
        values = self._values
        arguments = {"arguments": values.text(call.arguments), "working_dir": values.folder(call.folders)}
        if call.environment:
            arguments["environment"] = values.data(_as_object(call.arguments.span, call.environment))
        return {"name": f"Include {call.name}", _INCLUDE: arguments | {"once": once}} | self._no_log()

    def _provider_task(self, shared: dict[str, Any]) -> Task:
        arguments = playbook_arguments(self._provisioner, self._values, self._prepared)
        trigger = self._provisioner.trigger
        task: Task = {"name": f"Include the playbook{f' of {trigger.action.written}' if trigger else ''}"}
        task |= {_INCLUDE: arguments | shared} | self._no_log()
        if trigger and (condition := trigger.block.get("condition")):
            task["when"] = Condition(f"{self._values.raw_code(self._prepared(condition))} | bool")
        return task

    def _argument(self, name: str, value: Expression) -> Any:
        values = self._values
        if name == "working_dir":
            return values.path(value, default=PROJECT)
        if name in ("source", "script"):
            return values.path(value)
        if name == "scripts":
            return values.paths(value)
        if name == "inline" and isinstance(value, Tuple) and value.items:
            return [values.text(self._script(value))]
        if name in ("inline", "interpreter", "environment", "quiet"):
            return values.data(value)
        return values.text(value, exact=name == "content")

    def _script(self, inline: Tuple) -> Expression:
        """Return the items of `inline` as the one script that Terraform makes of them."""
        newline = Literal(inline.span, "\n")
        parts: list[Expression] = []
        for item in inline.items:
            may_be_a_list = may_be_for_0_11(self._resource.module) and not isinstance(item, Literal | Template)
            parts += [Call(item.span, "join", [newline, spread(Tuple(item.span, [item]))]) if may_be_a_list else item]
            parts.append(newline)
        return Template(inline.span, parts[:-1])

    def _reads_state(self, expression: Expression) -> bool:
        return any(
            reference.root == "self" or (node and node.kind in ("resource", "data"))
            for module, value in inputs(self._resource.module, expression, self._resource.block)
            for reference, node in uses(module, value)
        )
