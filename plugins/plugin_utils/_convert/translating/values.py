# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Expressions as YAML values.

Nothing is compiled. Text becomes a template with one variable for each interpolation, and each variable gives the
user's own HCL to the `expression` lookup.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any

from ..._configuration.graph import remembered, uses
from ..._configuration.modules import Module
from ..._configuration.references import leading_names, references, traversal
from ..._hcl.expressions import Call, Conditional, Expression, For, Literal, Name, Object, Operation, Template, Tuple
from ..reading.inputs import inputs
from ..reading.provisioners import ProvisionedResource
from .hcl_text import hcl_text
from .names import unique, variable_name
from .problems import may_be_for_0_11

INSTANCE = "tf_instance"
"""The variable that holds the result of the task with which each instance starts."""
PROJECT = f"{INSTANCE}.folder"

_KNOWN_AT_START = {("count", "index"): f"{INSTANCE}.key", ("each", "key"): f"{INSTANCE}.key", ("path", "cwd"): PROJECT}
_ALWAYS_NEW = ("uuid", "bcrypt")
_LONGEST_INLINE = 60
_NEEDS_QUOTING = re.compile(r"['\"\\\n]|\{[{%#]|[}%#]\}")
_JINJA_MARKS = re.compile(r"\{+(?:[%#]|\Z)|\{\{+|\A#(?=jinja2)")


class Jinja(str):
    """Text that Ansible is to evaluate. Any other string is data."""

    @classmethod
    def of(cls, code: str) -> Jinja:
        return cls(f"{{{{ {code} }}}}")


class Condition(str):
    """A Jinja expression without its braces, as `when` takes it."""


class Values:
    """Writes the values of one resource's steps, and keeps the variables that they need."""

    def __init__(self, resource: ProvisionedResource) -> None:
        self.variables: dict[str, Any] = {}
        self._resource = resource
        self._meanings: dict[str, object] = {}

    def text(self, expression: Expression, *, exact: bool = False) -> Any:
        """Return a value that is text when the playbook runs. With `exact`, even its final newlines are right."""
        if isinstance(expression, Literal):
            return expression.value
        parts = _flattened(expression)
        if all(isinstance(part, str) for part in parts):
            return "".join(map(str, parts))
        if self.may_be_null(expression):
            # Before ansible-core 2.19, a null survives only inside a list.
            boxed = self._variable(expression, "query", "as_value")
            return Jinja.of(f"omit if {boxed}[0] is none else {boxed}[0] | string")
        if len(parts) == 1 or not _suits_jinja(parts, exact=exact):
            return Jinja.of(self.code(expression) + (" | string" if exact else ""))
        return Jinja("".join(_escaped(part) if isinstance(part, str) else Jinja.of(self.code(part)) for part in parts))

    def data(self, expression: Expression) -> Any:
        """Return a value of any type. Lists and maps that are written out stay so."""
        match expression:
            case Tuple(items=items) if not all(map(_is_text, items)) and may_be_for_0_11(self._resource.module):
                return self.data(spread(expression))
            case Tuple(items=items) if not any(map(self.may_be_null, items)):
                return [self._member(item) for item in items]
            case Object(keys=keys, values=members) if all(isinstance(key, Literal) for key in keys):
                if not any(self.may_be_null(member) for member in members if not isinstance(member, Literal)):
                    return {self.text(key): self._member(member) for key, member in zip(keys, members, strict=True)}
            case Literal() | Template():
                return self.text(expression, exact=True)
        return Jinja.of(self.raw_code(expression))

    def _member(self, expression: Expression) -> Any:
        nested = isinstance(expression, Tuple | Object | For)
        return self.data(expression) if nested else self.text(expression, exact=isinstance(expression, Template))

    def path(self, expression: Expression, default: str = "omit") -> Any:
        """Return a path on the controller, where a relative one starts at the project. A null gives `default`."""
        if self.may_be_null(expression):
            boxed = self._variable(expression, "query", "as_value")
            return Jinja.of(f"{default} if {boxed}[0] is none else [{PROJECT}, {boxed}[0] | expanduser] | path_join")
        first, *rest = _flattened(expression) or [""]
        if not isinstance(first, str) and leading_names(first) not in (["path", "module"], ["path", "root"]):
            return Jinja.of(f"[{PROJECT}, {self.code(expression)} | expanduser] | path_join")
        if isinstance(first, str) and first.startswith(("/", "~")):
            return self.text(expression)
        if self._is_project(first) and all(isinstance(part, str) and part.startswith("/") for part in rest[:1]):
            parts = rest
        else:
            parts = ["/" + re.sub(r"^(\./)+", "", first), *rest] if isinstance(first, str) else ["/", first, *rest]
        pieces = (_escaped(part) if isinstance(part, str) else Jinja.of(self.code(part)) for part in parts)
        return Jinja(Jinja.of(PROJECT) + "".join(pieces))

    def folder(self, steps: list[Expression]) -> Any:
        """Return the folder to which these paths lead from the project, each starting where the last one ends."""
        if len(steps) < 2:
            return self.path(steps[0], default=PROJECT) if steps else Jinja.of(PROJECT)
        codes = (f"{self.raw_code(step)} or ''" if self.may_be_null(step) else self.code(step) for step in steps)
        return Jinja.of(f"[{PROJECT}, {', '.join(codes)}] | path_join")

    def paths(self, expression: Expression) -> Any:
        if isinstance(expression, Tuple) and (
            all(map(_is_text, expression.items)) or not may_be_for_0_11(self._resource.module)
        ):
            return [self.path(item) for item in expression.items]
        listed = self.raw_code(spread(expression) if isinstance(expression, Tuple) else expression)
        return Jinja.of(f"[{PROJECT}] | product({listed} | map('expanduser')) | map('path_join') | list")

    def code(self, expression: Expression) -> str:
        """Return the Jinja expression that gives this one as text."""
        if isinstance(expression, Name) and expression.name != "self":
            return expression.name  # It stands for a secret.
        if len(traversal(expression)[1]) == 1 and (known := _KNOWN_AT_START.get(tuple(leading_names(expression)))):  # type: ignore[arg-type]
            return known
        return self._variable(expression, "lookup", "as_text")

    def raw_code(self, expression: Expression) -> str:
        """Return the Jinja expression that gives this one with its own type."""
        if isinstance(expression, Name) and expression.name != "self":
            return expression.name
        return self._variable(expression, "lookup", "as_value")

    def define(self, name: str, value: Any) -> str:
        """Add a variable, and return the name that it got."""
        name = unique(name, self._meanings, value)
        self._meanings[name] = self.variables[name] = value
        return name

    def may_be_null(self, expression: Expression) -> bool:
        """Tell whether the configuration shows a way to a null. Any other null fails the task that wants text."""
        if isinstance(expression, Template | Operation | Tuple | Object | For):
            return False
        if isinstance(expression, Call) and expression.function not in ("try", "lookup", "one", "element", "tostring"):
            return False
        return any(_shows_a_null(*used) for used in inputs(self._resource.module, expression, self._resource.block))

    def _is_project(self, part: str | Expression) -> bool:
        names = [] if isinstance(part, str) else leading_names(part)
        return names == ["path", "root"] or (names == ["path", "module"] and not self._resource.module.parent)

    def _variable(self, expression: Expression, function: str, options: str) -> str:
        source, name = hcl_text(expression), variable_name(expression)
        if name.startswith("var_"):
            # `-e var_x` must reach a step through the lookup, which gives it the variable's type, and not replace it.
            name = name.replace("var_", "input_", 1)
        is_new = any(isinstance(part, Call) and part.function in _ALWAYS_NEW for part in expression.walk())
        meaning = (source, function, options, is_new and len(self._meanings))
        name = unique(name, self._meanings, meaning)
        self._meanings[name] = meaning
        term = f"'{source}'"
        if len(source) > _LONGEST_INLINE or _NEEDS_QUOTING.search(source):
            term = self.define(f"{name}_hcl", source)
        arguments = ["'handoff.terraform.expression'", term]
        if secrets := dict.fromkeys(one.root for one in references(expression) if not one.keys and one.root != "self"):
            arguments.append(f"names=dict({', '.join(f'{secret}={secret}' for secret in secrets)})")
        self.variables[name] = Jinja.of(f"{function}({', '.join(arguments)}, **{INSTANCE}.{options})")
        return name


def spread(items: Tuple) -> Expression:
    """Terraform 0.11 spreads a list that stands in a list."""
    return Call(items.span, "flatten", [items])


def _is_text(expression: Expression) -> bool:
    return isinstance(expression, Literal | Template | Object | Conditional | Name)


@remembered
def _shows_a_null(module: Module, expression: Expression) -> bool:
    variables = (node.block for _, node in uses(module, expression) if node and node.kind == "variable")
    types = filter(None, (block.get("type") for block in variables if block))
    return any(
        part == Literal(part.span, None) or (isinstance(part, Call) and part.function in ("one", "optional"))
        for whole in (expression, *types)
        for part in whole.walk()
    )


def _flattened(expression: Expression) -> list[str | Expression]:
    """Return the pieces of a text: what is written out, and the expressions between."""
    parts: list[str | Expression] = []
    for part in _leaves(expression):
        if not (isinstance(part, Literal) and isinstance(part.value, str)):
            parts.append(part)
        elif parts and isinstance(parts[-1], str):
            parts[-1] += part.value
        elif part.value:
            parts.append(part.value)
    return parts


def _leaves(expression: Expression) -> Iterator[Expression]:
    if isinstance(expression, Template):
        for part in expression.parts:
            yield from _leaves(part)
    else:
        yield expression


def _suits_jinja(parts: list[str | Expression], *, exact: bool) -> bool:
    """Tell whether Ansible would render these pieces as Terraform does, and whether that reads well."""
    outline = "".join(part if isinstance(part, str) else "\0" for part in parts)
    has_directives = any(part.span.text.startswith("%{") for part in parts if not isinstance(part, str))
    # Before 2.19, Ansible turns a result that Python can read into a list or a map.
    looks_like_data = re.fullmatch(r"(?s)[{\[].*[}\]\0][\s,]*(?:#.*)?", outline) or (
        exact and re.fullmatch(r"(?s)\0[\0\s,]*(?:#.*)?", outline)
    )
    # It restores the final newlines of a template by counting them, which goes wrong after a value that ends in one.
    has_open_end = exact and re.search(r"\0\n+\Z", outline)
    return not (has_directives or looks_like_data or has_open_end or "\r" in outline)


def _escaped(text: str) -> str:
    return _JINJA_MARKS.sub(lambda marks: Jinja.of(repr(marks[0])), text)
