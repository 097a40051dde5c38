# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The user's Jinja expressions: what they mention, and a way round Jinja for those that are plain paths."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple, cast

from jinja2 import Environment, TemplateSyntaxError, nodes

from .._common.errors import HandoffError


class Undecided(Exception):
    """Only Ansible can say what the expression gives."""


class JinjaExpression(NamedTuple):
    """What can be known of an expression without evaluating it."""

    names: set[str]
    """The variables that it uses."""
    words: set[str]
    """The keys and the quoted texts in it."""
    path: tuple[str | int, ...]
    """Such as `("tags", "Role")`. Empty unless the expression is nothing but that."""

    def follow(self, scope: Mapping[str, Any], *, keeps_types: bool) -> Any:
        """Return what Ansible would, about a thousand times sooner. `LookupError` stands for an undefined value.

        `keeps_types` says whether this Ansible returns a value as it is, which it does from 2.19.
        """
        if not self.path or self.path[0] not in scope:
            raise Undecided
        value: Any = scope
        for step in self.path:
            if not isinstance(value, dict if isinstance(step, str) else list):
                raise Undecided
            value = cast(Any, value)[step]
        if keeps_types or _survives_rendering(value):
            return value
        raise Undecided


def _survives_rendering(value: object) -> bool:
    """Before 2.19 a result is made text, and text that looks like a Python literal is read as one."""
    if isinstance(value, str):
        return not value.startswith(("[", "{")) and value not in ("True", "False")
    return isinstance(value, dict | list)


def parse_expression(text: str, option: str) -> JinjaExpression:
    try:
        tree = Environment().parse("{{ " + text + " }}")
    except TemplateSyntaxError as error:
        fix = "Write it without {{ }}" if "{{" in text else "Correct it"
        raise HandoffError(
            f"{option} has an expression that Jinja cannot read, {text!r}: {error.message}. {fix}."
        ) from None
    (first, *others) = tree.body
    is_single = not others and isinstance(first, nodes.Output) and len(first.nodes) == 1
    path = _path(next(first.iter_child_nodes())) if is_single else ()
    words = {node.attr for node in tree.find_all(nodes.Getattr)}
    words |= {node.value for node in tree.find_all(nodes.Const) if isinstance(node.value, str)}
    return JinjaExpression({node.name for node in tree.find_all(nodes.Name)}, words, path)


def _path(node: nodes.Node) -> tuple[str | int, ...]:
    """Return the steps of an expression that is a plain path, and no steps for any other."""
    if isinstance(node, nodes.Name):
        return (node.name,)
    step: Any
    if isinstance(node, nodes.Getattr):
        step = node.attr
    elif isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Const):
        step = node.arg.value
    else:
        return ()
    # Jinja finds methods as well as keys, and Ansible reads backslashes and underscores in its own way.
    is_key = isinstance(step, str) and step.isprintable() and not hasattr(dict, step) and "\\" not in step
    is_index = isinstance(step, int) and not isinstance(step, bool)
    start = _path(node.node) if is_index or (is_key and not str(step).startswith("_")) else ()
    return (*start, step) if start else ()
