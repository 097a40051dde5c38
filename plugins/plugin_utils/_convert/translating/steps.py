# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One provisioner block as a task."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from ..._configuration.graph import uses
from ..._configuration.references import references
from ..._hcl.expressions import Call, Expression, Literal, Template, Tuple
from ..._machines.clouds import TABLES
from ..reading.inputs import inputs
from ..reading.provisioners import ProvisionedResource, Provisioner, keyword
from .connections import SECRET_ARGUMENTS, Connection, translate_connection
from .names import task_name
from .problems import Unconvertible, check_expression, may_be_for_0_11
from .secrets import Secrets
from .values import PROJECT, Jinja, Values, spread
from .vendors import ROLES, role_task, role_variables, secret_arguments

Task = dict[str, Any]

_ARGUMENTS = {
    "file": ("source", "content", "destination"),
    "remote-exec": ("inline", "script", "scripts"),
    "local-exec": ("command", "interpreter", "working_dir", "environment", "quiet"),
}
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


@dataclass
class ConvertedResource:
    """The steps of one resource, for its creation or for its destruction."""

    resource: ProvisionedResource
    steps: list[ConvertedStep]
    variables: dict[str, Any]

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
    steps = [_StepWriter(provisioner, values, secrets).convert() for provisioner in provisioners]
    return ConvertedResource(resource, steps, values.variables)


class _StepWriter:
    def __init__(self, provisioner: Provisioner, values: Values, secrets: Secrets) -> None:
        self._provisioner, self._resource, self._kind = provisioner, provisioner.resource, provisioner.kind
        self._values, self._secrets = values, secrets
        self._supplied: list[str] = []

    def convert(self) -> ConvertedStep:
        try:
            self._check_block()
            connection = self._connection()
            return ConvertedStep(self._provisioner, self._task(connection), connection.variables, self._supplied)
        except Unconvertible as error:
            problem = f"{error.span.where}: `{error.quote or self._secrets.quote(error.span)}`: {error}."
            message = f"Not converted. {problem} Write this step by hand."
            task = {"name": f"Do the {self._kind} step", "ansible.builtin.fail": {"msg": message}}
            return ConvertedStep(self._provisioner, task, problem=problem)

    def _check_block(self) -> None:
        block = self._provisioner.block
        if self._kind not in (*_ARGUMENTS, *ROLES):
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
        if self._kind == "local-exec":
            return Connection({})
        arguments, on_machine = self._provisioner.connection, self._resource.type in TABLES
        if "host" not in arguments and not on_machine:
            quote = f'provisioner "{self._kind}"'
            raise Unconvertible(self._provisioner.block.span, "its connection has no host", quote=quote)
        prepared = {name: self._prepared(value) for name, value in arguments.items()}
        return translate_connection(prepared, self._values, on_machine=on_machine)

    def _task(self, connection: Connection) -> Task:
        provisioner = self._provisioner
        shared = {"timeout": connection.timeout} if connection.timeout else {}
        if not provisioner.destroys:
            shared["once"] = f"{self._resource.address} step {provisioner.number}"
        if self._kind in ROLES:
            return role_task(provisioner, role_variables(provisioner, self._values, self._prepared), shared)
        if unknown := sorted(provisioner.arguments.keys() - _ARGUMENTS[self._kind]):
            span = provisioner.arguments[unknown[0]].span
            raise Unconvertible(span, "the provisioner has no such argument", quote=unknown[0])
        given = {name: self._prepared(value) for name, value in provisioner.arguments.items()}
        arguments = {name: self._argument(name, value) for name, value in given.items()}
        if self._kind == "remote-exec" and connection.script_path:
            arguments["script_path"] = connection.script_path
        if self._kind == "local-exec":
            arguments.setdefault("working_dir", Jinja.of(PROJECT))
            if any(map(self._reads_state, given.values())):
                arguments["quiet"] = True  # Only the state knows which of its values are sensitive.
        module = f"handoff.terraform.{self._kind.replace('-', '_')}"
        task: Task = {"name": task_name(self._kind, given), module: arguments | shared}
        if any(self._secrets.reach(self._resource, value) for value in provisioner.arguments.values()):
            task["no_log"] = True
        if provisioner.continues:
            task |= {"register": "outcome", "ignore_errors": True, "ignore_unreachable": True}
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
