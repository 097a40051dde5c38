# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which text of a configuration must not be copied into the playbook, and which tasks must not be logged.

A secret in a variable or a local value stays where it is. It is noted all the same, since a command may repeat it.
"""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from ..._common.secrets import PRIVATE_KEY, may_hold_secret, names_a_secret
from ..._configuration.graph import Node, call_argument, given, remembered, uses, value_of
from ..._configuration.modules import Module
from ..._configuration.references import Reference, leading_names, traversal
from ..._hcl.blocks import Block
from ..._hcl.expressions import Call, Conditional, Expression, For, Literal, Name, Object, Splat, Template, Tuple
from ..._hcl.spans import Span
from ..._machines.clouds import TABLES
from ..._machines.secrets import keeps_secrets
from ..reading.inputs import inputs
from ..reading.provisioners import ProvisionedResource
from .names import identifier, unique

_PRIVATE_KEY = re.compile(PRIVATE_KEY)
_PATH = re.compile(r"[~./][^\n]*|[^\n]*(?:\.pem|\.key|id_\w+)")
_BEFORE_A_KEY_PATH = re.compile(
    r"(?:--private-key|--key-file|private_key_file|\b(?:ssh|scp)\b[^\n;|]* -i)[= ]+['\"]?[\w./~-]*\Z"
)
_SHORTEST, _UNMISTAKABLE = 6, 9
"""Lengths of a secret. One that is shorter than the second is recognised only as a word of its own."""
# Of these functions only some arguments end up in the result. Of the others, all may.
_PASSED = {
    **dict.fromkeys(("file", "filebase64"), ()),
    **dict.fromkeys(("element", "replace", "substr", "trim", "trimprefix", "trimsuffix"), (0,)),
    **dict.fromkeys(("indent", "join", "regex", "split", "templatefile"), (1,)),
    "lookup": (0, 2),
}


def _is_sensitive(block: Block | None) -> bool:
    """Tell whether a variable or an output is marked so."""
    flags = [block.get("sensitive"), block.get("ephemeral")] if block else []
    return any(getattr(flag, "value", None) in (True, "true") for flag in flags)


class Secrets:
    """The secret texts of a project, each with a name for the variable that can stand for it."""

    def __init__(self) -> None:
        self._names: dict[int, tuple[Expression, str]] = {}
        self._followed: set[tuple[int, tuple[object, ...]]] = set()
        self._search_once, self._holds_once = remembered(self._search), remembered(self._holds)
        self.harmless: set[object] = set()
        """Texts that are in the playbook anyway, such as the user `vagrant` whose password is `vagrant`."""

    def search(self, resource: ProvisionedResource, expression: Expression) -> None:
        """Note the secrets in an argument of a provisioner, and in all that it uses."""
        for module, value in inputs(resource.module, expression, resource.block):
            self._search_once(module, value)

    def _search(self, module: Module, expression: Expression) -> None:
        for part in expression.walk():
            match part:
                case Object(keys=keys, values=members):
                    for key, member in zip(keys, members, strict=True):
                        self._note(module, str(getattr(key, "value", "")), member)
                case Call(function="sensitive", arguments=[argument]):
                    self.follow(module, argument, "secret")
                case Literal() | Template() if _holds_a_private_key(part):
                    self._add(part, "private_key")
        for _, node in uses(module, expression):
            if node and (named := value_of(node)):
                if node.kind != "local" and _is_sensitive(node.block):
                    self.follow(*named, node.labels[0])
                self._note(named[0], node.labels[0], named[1])

    def reach(self, resource: ProvisionedResource, expression: Expression) -> bool:
        """Tell whether a secret may go into the expression's value."""
        return any(
            self._holds_once(module, value)
            or any(_refers_to_a_secret(reference, node, resource.type) for reference, node in uses(module, value))
            for part in _without_key_paths(resource, expression)
            for module, value in inputs(resource.module, part, resource.block)
        )

    def _holds(self, module: Module, expression: Expression) -> bool:
        return self.redacted(expression) != expression

    def redacted(self, expression: Expression) -> Expression:
        """Return the expression with the name of a variable in place of each secret."""
        if id(expression) in self._names:
            return Name(expression.span, self._names[id(expression)][1])
        if isinstance(expression, Literal):
            pieces = self._split(expression.value) if isinstance(expression.value, str) else []
            parts = [Literal(expression.span, one) if isinstance(one, str) else self.redacted(one) for one in pieces]
            return Template(expression.span, parts) if parts[1:] else expression
        members: dict[str, Any] = {}
        for field, member in vars(expression).items():
            if isinstance(member, Expression):
                members[field] = self.redacted(member)
            elif isinstance(member, list):
                members[field] = list(map(self.redacted, member))
        return replace(expression, **members)

    @property
    def places(self) -> dict[str, str]:
        """Where the text of each variable stands."""
        return {name: secret.span.where for secret, name in self._names.values()}

    def _note(self, module: Module, name: str, expression: Expression) -> None:
        """Take the text under a name such as `db_password` for a secret. A `private_key` is often a path."""
        word = name.rpartition(".")[2]
        if names_a_secret(word) and not ("key" in word.lower() and _holds_a_path(expression)):
            self.follow(module, expression, name)

    def _add(self, expression: Expression, name: str) -> str:
        if id(expression) not in self._names:
            taken = {other: "taken" for _, other in self._names.values()}
            self._names[id(expression)] = expression, unique(identifier(name), taken, None)
        return self._names[id(expression)][1]

    def _split(self, text: str) -> list[str | Expression]:
        """Return text, cut around the secrets that it repeats, as `echo PASSWORD | sudo -S` does."""
        known = {
            secret.value: secret
            for secret, _ in self._names.values()
            if isinstance(secret, Literal) and isinstance(secret.value, str) and secret.value not in self.harmless
            if len(secret.value) >= _SHORTEST and secret.value in text
        }
        if not known:
            return [text]
        choices = "|".join(
            re.escape(word) if len(word) >= _UNMISTAKABLE else rf"(?:(?<= -p)|(?<![\w/.-])){re.escape(word)}(?![\w/.-])"
            for word in sorted(known, key=len, reverse=True)
        )
        parts = re.split(f"({choices})", text)
        return [known[part] if index % 2 else part for index, part in enumerate(parts)]

    def quote(self, span: Span) -> str:
        """Return the configuration's text for a message: on one line, short, and without its secrets."""
        text = span.text
        for secret, _ in self._names.values():
            if secret.span.source is span.source:
                text = text.replace(secret.span.text, "(secret)")
        text = "".join(part if isinstance(part, str) else "(secret)" for part in self._split(text))
        return textwrap.shorten(_PRIVATE_KEY.split(text)[0], 200, placeholder=" ...")

    def follow(
        self,
        module: Module,
        expression: Expression | None,
        name: str,
        each: Expression | None = None,
        keys: Sequence[object] = (),
    ) -> None:
        """Note the text from which a secret argument gets its value. `keys` lead into it; None is any key."""
        if not expression or (id(expression), tuple(keys)) in self._followed or len(keys) > 16:
            return
        self._followed.add((id(expression), tuple(keys)))
        root, steps = traversal(expression)
        keys = [*(step.value if isinstance(step, Literal) else None for step in steps), *keys]
        parts: Sequence[Expression] = []
        match root:
            case Literal() | Template() if _has_text(root) and not keys:
                self._add(root, name)
            case Literal():
                pass
            case Template(parts=parts):
                pass
            case Conditional():
                parts = [root.then, root.otherwise]
            case Call(function=function, arguments=arguments):
                parts = [part for n, part in enumerate(arguments) if n in _PASSED.get(function, (n,))]
                if function in ("lookup", "element") and arguments[1:]:
                    key = arguments[1].value if isinstance(arguments[1], Literal) else None
                    self.follow(module, arguments[0], name, each, [key, *keys])
                    parts = parts[1:]
                parts = [part for part in parts if not isinstance(getattr(part, "value", ""), int | float)]
            case Tuple(items=parts):
                keys = keys[1:]
            case Object():
                for label, value in zip(root.keys, root.values, strict=True):
                    member = getattr(label, "value", None)
                    if not keys or keys[0] is None or member is None:
                        self.follow(module, value, f"{name}.{member or 'value'}", each, keys[1:])
                    elif member == keys[0]:
                        self.follow(module, value, name, each, keys[1:])
            case For():
                parts, keys = [root.value], keys[1:]
            case Splat():
                parts, keys = [root.target], [None, *leading_names(root.each)[1:], *keys[1:]]
            case _:
                self._follow_reference(module, leading_names(expression), name, each, keys[1:])
        for part in parts:
            self.follow(module, part, name, each, keys)

    def _follow_reference(
        self, module: Module, names: list[str], name: str, each: Expression | None, keys: Sequence[object]
    ) -> None:
        match names:
            case ["var", variable, *_] if value := given(module, variable):
                self.follow(*value, name if module.parent else variable, call_argument(module, "for_each"), keys)
            case ["local", local, *_]:
                self.follow(module, module.local(local), name, None, keys)
            case ["each", "value", *_]:
                self.follow(module, each, name, None, [None, *keys])
            case ["module", call, output, *_] if child := module.children.get(call):
                self.follow(child, child.output(output), name, None, keys[1:])


def _without_key_paths(resource: ProvisionedResource, expression: Expression) -> list[Expression]:
    """Return the parts of a command or a map, except those that it uses as the path of a key."""
    if isinstance(expression, Object):
        parts: list[Expression] = []
        for key, value in zip(expression.keys, expression.values, strict=True):
            setting = f"{getattr(key, 'value', '')}=".lower()
            if not (_BEFORE_A_KEY_PATH.search(setting) and _may_be_a_path(resource, value)):
                parts += [key, *_without_key_paths(resource, value)]
        return parts
    if not isinstance(expression, Template):
        return [expression]
    parts, before = [], ""
    for part in expression.parts:
        if isinstance(part, Literal) or not (_BEFORE_A_KEY_PATH.search(before) and _may_be_a_path(resource, part)):
            parts.append(part)
        before += str(part.value) if isinstance(part, Literal) else "x"
    return parts


def _may_be_a_path(resource: ProvisionedResource, expression: Expression) -> bool:
    """A command that is given the key itself by mistake would show it."""
    for module, value in inputs(resource.module, expression, resource.block):
        if any(_holds_a_private_key(part) or getattr(part, "function", "") == "file" for part in value.walk()):
            return False
        for reference, node in uses(module, value):
            is_stored = reference.root == "self" or (node and node.kind in ("resource", "data", "module"))
            if (is_stored and reference.names[-1] != "filename") or (node and _is_sensitive(node.block)):
                return False
    return True


def _refers_to_a_secret(reference: Reference, node: Node | None, own_type: str) -> bool:
    if node and node.kind in ("variable", "output") and _is_sensitive(node.block):
        return True
    if node and node.kind == "module" and node.labels[0] not in node.module.children:
        return True  # Its outputs cannot be looked at.
    if node and value_of(node):
        return False  # Its value is judged instead.
    resource_type = own_type if reference.root == "self" else node.labels[0] if node else ""
    attributes = (
        reference.names[len(node.written.split(".")) :] if node and node.kind != "variable" else reference.names
    )
    listed = TABLES[resource_type].secrets if resource_type in TABLES else ()
    return keeps_secrets(resource_type) or any(may_hold_secret(name) or name in listed for name in attributes)


def _holds_a_private_key(expression: Expression) -> bool:
    parts = expression.parts if isinstance(expression, Template) else [expression]
    return any(isinstance(part, Literal) and _PRIVATE_KEY.search(str(part.value)) for part in parts)


def _holds_a_path(expression: Expression) -> bool:
    texts = (part.value for part in expression.walk() if isinstance(part, Literal) and isinstance(part.value, str))
    return any(map(_PATH.fullmatch, texts))


def _has_text(expression: Expression) -> bool:
    parts = expression.parts if isinstance(expression, Template) else [expression]
    values = [part.value for part in parts if isinstance(part, Literal) and not isinstance(part.value, bool | None)]
    return any(str(value).strip() for value in values)
