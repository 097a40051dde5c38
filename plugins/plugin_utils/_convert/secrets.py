# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which text of a configuration must not be copied into the playbook."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence

from .._hcl.expressions import Call, Conditional, Expression, For, Literal, Object, Splat, Template, Tuple
from .._hcl.source import Span
from .project import Module, reference, traversal

SECRET_NAME = re.compile(
    r"(?:pass(?:word|wd|phrase)|(?<![a-z])(?:pass|pwd)|secret|token|(?:private|secret|api)_?key(?:_pem|_openssh)?)s?\Z",
    re.IGNORECASE,
)
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----\s*[\w+/]{8}")
_SHORTEST = 6
_PATH = re.compile(r"[~./][^\n]*|[^\n]*(?:\.pem|\.key|id_\w+)")
# Of these functions only some arguments end up in the result. Of the others, all may.
_PASSED = {"file": (), "templatefile": (1,), "lookup": (0, 2), "element": (0,), "join": (1,), "replace": (0,)}


def is_named_secret(name: str, expression: Expression) -> bool:
    """Whether this is text under a name such as `db_password`. A variable `private_key` often holds a path."""
    match expression:
        case Literal(value=str(text)) if text and SECRET_NAME.search(name):
            return not (name.lower().endswith("key") and _PATH.fullmatch(text))
        case Tuple(items=members) | Object(values=members):
            return any(is_named_secret(name, member) for member in members)
    return False


class Secrets:
    def __init__(self) -> None:
        self._names: dict[int, tuple[Expression, str]] = {}
        self._followed: set[tuple[int, tuple[object, ...]]] = set()
        self.harmless: set[object] = set()
        """Texts that are in the playbook anyway, such as the user `vagrant` whose password is `vagrant`."""

    def note(self, name: str, expression: Expression) -> None:
        """Take the text under a name such as `db_password` for a secret."""
        if is_named_secret(name, expression):
            self._names |= {
                id(part): (part, name)
                for part in _members(expression)
                if id(part) not in self._names and _has_text(part)
            }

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
        choices = "|".join(map(re.escape, sorted(known, key=len, reverse=True)))
        parts = re.split(rf"(?<![\w/.-])({choices})(?![\w/.-])", text)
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
        return "private_key" if has_key else None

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
                self._names[id(root)] = root, name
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
            case Tuple(items=parts):
                keys = keys[1:]
            case Object():
                pairs = zip(root.keys, root.values, strict=True)
                wanted = keys[0] if keys else None
                parts = [value for key, value in pairs if wanted is None or getattr(key, "value", wanted) == wanted]
                keys = keys[1:]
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
                self.follow(*given, name, module.call.get("for_each"), keys)
            case ["local", local, *_]:
                self.follow(module, module.local(local), name, None, keys)
            case ["each", "value", *_]:
                self.follow(module, each, name, None, [None, *keys])
            case ["module", call, output, *_] if child := module.children.get(call):
                self.follow(child, child.output(output), name, None, keys[1:])


def _members(expression: Expression) -> list[Expression]:
    match expression:
        case Tuple(items=members) | Object(values=members):
            return [leaf for member in members for leaf in _members(member)]
    return [expression]


def _has_text(expression: Expression) -> bool:
    parts = expression.parts if isinstance(expression, Template) else [expression]
    return any(isinstance(part, Literal) and part.value is not None and str(part.value).strip() for part in parts)
