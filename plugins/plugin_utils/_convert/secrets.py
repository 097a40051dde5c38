# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which text of a configuration must not be copied into the playbook."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence

from .._common.secrets import PRIVATE_KEY, names_a_secret
from .._hcl.blocks import Block
from .._hcl.expressions import Call, Conditional, Expression, For, Literal, Object, Splat, Template, Tuple
from .._hcl.spans import Span
from .project import Module, reference, traversal
from .variables import identifier, unique

_PRIVATE_KEY = re.compile(PRIVATE_KEY)
_PATH = re.compile(r"[~./][^\n]*|[^\n]*(?:\.pem|\.key|id_\w+)")
_SHORTEST, _UNMISTAKABLE = 6, 9
"""Lengths of a secret. One that is shorter than the second is recognised only as a word of its own."""
# Of these functions only some arguments end up in the result. Of the others, all may.
_PASSED = {
    **dict.fromkeys(("file", "filebase64"), ()),
    **dict.fromkeys(("element", "replace", "substr", "trim", "trimprefix", "trimsuffix"), (0,)),
    **dict.fromkeys(("indent", "join", "regex", "split", "templatefile"), (1,)),
    "lookup": (0, 2),
}


def is_sensitive(block: Block) -> bool:
    """Of a variable or an output."""
    return any(getattr(block.get(flag), "value", None) in (True, "true") for flag in ("sensitive", "ephemeral"))


class Secrets:
    def __init__(self) -> None:
        self._names: dict[int, tuple[Expression, str]] = {}
        self._followed: set[tuple[int, tuple[object, ...]]] = set()
        self.harmless: set[object] = set()
        """Texts that are in the playbook anyway, such as the user `vagrant` whose password is `vagrant`."""

    def __len__(self) -> int:
        return len(self._names)

    def note(self, module: Module, name: str, expression: Expression) -> None:
        """Take the text under a name such as `db_password` for a secret. A `private_key` is often a path."""
        word = name.rpartition(".")[2]
        if names_a_secret(word) and not ("key" in word.lower() and _holds_a_path(expression)):
            self.follow(module, expression, name)

    def _add(self, expression: Expression, name: str) -> str:
        if id(expression) not in self._names:
            taken = {other: "taken" for _, other in self._names.values()}
            self._names[id(expression)] = expression, unique(identifier(name), taken, None)
        return self._names[id(expression)][1]

    def split(self, text: str) -> list[str | Expression]:
        """Text, cut around the secrets that it repeats, as `echo PASSWORD | sudo -S` does."""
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
        """The configuration's text for a message: on one line, short, and without its secrets."""
        text = span.text
        for secret, _ in self._names.values():
            if secret.span.source is span.source:
                text = text.replace(secret.span.text, "(secret)")
        text = "".join(part if isinstance(part, str) else "(secret)" for part in self.split(text))
        return textwrap.shorten(_PRIVATE_KEY.split(text)[0], 200, placeholder=" ...")

    def name_for(self, expression: Expression) -> str | None:
        """A name for the variable that is to stand for this text, if it is secret."""
        if id(expression) in self._names:
            return self._names[id(expression)][1]
        parts = expression.parts if isinstance(expression, Template) else [expression]
        has_key = any(isinstance(part, Literal) and _PRIVATE_KEY.search(str(part.value)) for part in parts)
        return self._add(expression, "private_key") if has_key else None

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
                parts, keys = [root.target], [None, *reference(root.each)[1:], *keys[1:]]
            case _:
                self._follow_reference(module, reference(expression), name, each, keys[1:])
        for part in parts:
            self.follow(module, part, name, each, keys)

    def _follow_reference(
        self, module: Module, names: list[str], name: str, each: Expression | None, keys: Sequence[object]
    ) -> None:
        match names:
            case ["var", variable, *_] if given := module.given(variable):
                self.follow(*given, name if module.parent else f"var.{variable}", module.call.get("for_each"), keys)
            case ["local", local, *_]:
                self.follow(module, module.local(local), name, None, keys)
            case ["each", "value", *_]:
                self.follow(module, each, name, None, [None, *keys])
            case ["module", call, output, *_] if child := module.children.get(call):
                self.follow(child, child.output(output), name, None, keys[1:])


def _holds_a_path(expression: Expression) -> bool:
    texts = (part.value for part in expression.walk() if isinstance(part, Literal) and isinstance(part.value, str))
    return any(map(_PATH.fullmatch, texts))


def _has_text(expression: Expression) -> bool:
    parts = expression.parts if isinstance(expression, Template) else [expression]
    values = [part.value for part in parts if isinstance(part, Literal) and not isinstance(part.value, bool | None)]
    return any(str(value).strip() for value in values)
