# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What keeps a provisioner from being converted. It is better found now than on a machine."""

from __future__ import annotations

import re
from pathlib import Path

from ..._common.errors import HandoffError
from ..._configuration.files import read_text
from ..._configuration.graph import node_of, remembered, value_of
from ..._configuration.modules import Module
from ..._configuration.references import leading_names, references
from ..._hcl.expressions import Call, Expression, Literal, Operation, Template
from ..._hcl.parser import parse_template
from ..._hcl.spans import Span
from ..._language.evaluator import SPECIAL_FORMS
from ..._language.library import FUNCTIONS
from ..reading.inputs import inputs
from ..reading.provisioners import ProvisionedResource

_DOLLARS = "reads this as one $. If that is meant, write $"
_DIVISION = "drops the remainder. If that is meant, put this in floor()"
_BOOLEAN = "spells this boolean 1 or 0. If that is meant, write its value so, in quotes"
_UNDECLARED = {
    "variable": "no variable has this name",
    "local": "no local value has this name",
    "module": "no module has this name",
}


class Unconvertible(Exception):
    def __init__(self, span: Span, reason: str, *, quote: str | None = None) -> None:
        """`quote` stands in for the text of `span`."""
        super().__init__(reason)
        self.span, self.quote = span, quote


def may_be_for_0_11(module: Module) -> bool:
    return all(outer.files.suits_0_11 for outer in module.lineage())


def check_expression(resource: ProvisionedResource, expression: Expression) -> None:
    """Raise `Unconvertible` if the `expression` lookup would fail on this, or might give it another value."""
    for module, value in inputs(resource.module, expression, resource.block):
        _check_input(module, value)


@remembered
def _check_input(module: Module, expression: Expression) -> None:
    _check_references(module, expression)
    _check_calls(module, expression)
    if expression.span.source.name.endswith((".tf", ".tf.json")) and may_be_for_0_11(module):
        _check_for_0_11(module, expression)


def _check_references(module: Module, expression: Expression) -> None:
    for reference in references(expression):
        node, span = node_of(module, reference), reference.expression.span
        if not node:
            if not reference.keys and reference.root != "self":
                raise Unconvertible(span, "nothing here is declared under this name")
        elif node.kind == "ephemeral":
            raise Unconvertible(span, "an ephemeral resource is not in the state")
        elif node.kind != "output" and not (value_of(node) if node.kind == "local" else node.block):
            raise Unconvertible(span, _UNDECLARED.get(node.kind, "nothing here is declared under this name"))
        elif node.kind == "variable" and module.parent and not value_of(node):
            raise Unconvertible(span, "the module's caller gives this variable no value")


def _check_calls(module: Module, expression: Expression) -> None:
    for call in (part for part in expression.walk() if isinstance(part, Call)):
        name = call.function.removeprefix("core::")
        if name not in FUNCTIONS and name not in SPECIAL_FORMS:
            raise Unconvertible(call.span, f"the function {name} is not one of Terraform's own")
        if name == "templatefile" and call.arguments and (path := fixed_path(module, call.arguments[0])):
            try:
                parse_template(read_text(module.configuration.folder / Path(path).expanduser()), path)
            except HandoffError as error:
                raise Unconvertible(call.arguments[0].span, str(error).rstrip(".")) from None


def fixed_path(module: Module, expression: Expression) -> str | None:
    """Return a path that is made of text and the values of `path` alone."""
    words = []
    for part in expression.parts if isinstance(expression, Template) else [expression]:
        if isinstance(part, Literal):
            words.append(str(part.value))
        elif leading_names(part) == ["path", "module"]:
            words.append(module.path)
        elif leading_names(part) in (["path", "root"], ["path", "cwd"]):
            words.append(".")
        else:
            return None
    return "".join(words)


def _check_for_0_11(module: Module, expression: Expression) -> None:
    """Terraform 0.11 gives some expressions another value than later releases. Where it may be meant, do not guess."""
    parts = list(expression.walk())
    rounded = {
        id(call.arguments[0]) for call in parts if isinstance(call, Call) and call.function == "floor" if call.arguments
    }
    for part in parts:
        match part:
            case Literal(value=str() as text) if "$$" in text:
                raise _ambiguous(part, _DOLLARS, quote="$$")
            case Operation(operator="/") if id(part) not in rounded:
                raise _ambiguous(part, _DIVISION)
            case Template(parts=beside) | Operation(operator="==" | "!=", operands=beside) if any(
                map(_is_text, beside)
            ):
                if flags := [flag for flag in beside if not isinstance(flag, Literal) and _is_boolean(module, flag)]:
                    raise _ambiguous(flags[0], _BOOLEAN)


def _is_text(expression: Expression) -> bool:
    return isinstance(expression, Literal) and isinstance(expression.value, str)


def _is_boolean(module: Module, expression: Expression) -> bool:
    """Tell whether this is a variable or a local value that is set to a bare `true` or `false`."""
    seen = set()
    while re.fullmatch(r"(?:var|local)\.[\w-]+", expression.span.text) and id(expression) not in seen:
        seen.add(id(expression))
        node = node_of(module, next(references(expression)))
        if not (node and (value := value_of(node))):
            return False
        module, expression = value
    return isinstance(expression, Literal) and isinstance(expression.value, bool)


def _ambiguous(expression: Expression, difference: str, quote: str | None = None) -> Unconvertible:
    reason = f'Terraform 0.11 {difference}; for a later release, set required_version = ">= 0.12"'
    return Unconvertible(expression.span, reason, quote=quote)
