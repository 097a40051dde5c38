# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's functions as Jinja: with Ansible's own filters where they mean the same, else with ours."""

from __future__ import annotations

from dataclasses import replace

from .._hcl.expressions import Call
from .._language.functions import FUNCTIONS
from .attempts import first_success, succeeds
from .code import Binding, Code, access, as_text, choose, compose, constant, evaluated, function, sequence
from .kinds import ANY, BOOL, NATURAL, STRING, WORD, Kind, common
from .project import Unconvertible
from .scope import Scope
from .template_files import template_file

_TEXT_FILTERS = {"lower": "lower", "upper": "upper", "trimspace": "trim"}
_SAME_ITEMS = ("coalescelist", "compact", "concat", "distinct", "merge", "reverse", "setintersection", "setsubtract")
_WORDS = ("base64encode", "base64sha256", "cidrhost", "cidrnetmask", "cidrsubnet", "md5", "sha1", "sha256", "sha512")


def call(scope: Scope, expression: Call) -> Code:
    name = expression.function.removeprefix("core::")
    if name == "sensitive" and expression.arguments:
        scope.context.secrets.follow(scope.module, expression.arguments[0], "secret")
    if name in ("try", "can") and expression.arguments:
        return (first_success if name == "try" else succeeds)(scope, expression.arguments)
    arguments = [scope.code(argument) for argument in expression.arguments]
    if expression.expand:
        code = _expanded(name, arguments)
    else:
        # Jinja's filters raise where ours give an undefined value, which is all that try() can catch.
        first, second = (_ours, _plain) if scope.trying else (_plain, _ours)
        code = _with_context(scope, expression, name, arguments) or first(name, arguments) or second(name, arguments)
    if not code:
        raise Unconvertible(expression.span, f"the function {name} has no counterpart for these arguments")
    return code


def _ours(name: str, arguments: list[Code]) -> Code | None:
    return function(name, *arguments, kind=_result(name, arguments)) if name in FUNCTIONS and arguments else None


def _expanded(name: str, arguments: list[Code]) -> Code | None:
    if name not in FUNCTIONS:
        return None
    *leading, rest = arguments
    return function("expand", function("concat", sequence(leading), rest) if leading else rest, constant(name))


def _with_context(scope: Scope, expression: Call, name: str, arguments: list[Code]) -> Code | None:
    """Functions that read files."""
    match name, arguments:
        case "file", [path]:
            local = scope.local_path(as_text(path))
            content = compose("lookup('ansible.builtin.file', {}, rstrip=false)", local, binding=Binding.ATOM)
            if scope.trying:
                found = function("fileexists", compose("{:f} | expanduser", local), kind=BOOL)
                return replace(choose(found, content, Code("undef()")), kind=STRING)
            return replace(content, kind=STRING, file=local)
        case "templatefile", [path, values]:
            return template_file(scope, expression.arguments[0], path, values)
        case "abspath", [path]:
            return compose("{:f} | normpath", scope.local_path(as_text(path)), kind=WORD)
        case _, [path, *rest] if name.startswith("file") and name in FUNCTIONS:
            local = compose("{:f} | expanduser", scope.local_path(as_text(path)))
            return function(name, local, *rest, kind={"fileset": Kind("set", WORD), "fileexists": BOOL}.get(name, WORD))
    return None


def _plain(name: str, arguments: list[Code]) -> Code | None:
    match name, arguments:
        case "sensitive" | "nonsensitive" | "ephemeralasnull", [value]:
            return value
        case "tostring", [value]:
            return as_text(value) if value.kind != ANY else None
        case "pathexpand", [path]:
            return compose("{:f} | expanduser", as_text(path), kind=WORD)
        case "timestamp" | "plantimestamp", []:
            return Code("now(true, '%Y-%m-%dT%H:%M:%SZ')", WORD)
        case "uuid", []:
            return Code("now() | string | to_uuid", WORD, Binding.FILTER)
        case "list" | "map" | "merge", []:
            return constant([] if name == "list" else {})
        case "length", [value]:
            return evaluated(compose("{:f} | length", value, kind=NATURAL), name, arguments)
        case _, [value] if name in _TEXT_FILTERS:
            text = as_text(value)
            return evaluated(compose(f"{{:f}} | {_TEXT_FILTERS[name]}", text, kind=text.kind), name, arguments)
        case "join", [separator, items] if items.kind.item and items.kind.item.is_text:
            kind = WORD if separator.kind == items.kind.item == WORD else STRING
            return evaluated(compose("{:f} | join({})", items, as_text(separator), kind=kind), name, arguments)
        case "lookup", [items, key]:
            return access(items, key)
    return None


def _result(name: str, arguments: list[Code]) -> Kind | None:
    """The kind of a result, where the arguments say more than the function does."""
    first, declared = arguments[0].kind, FUNCTIONS[name].result
    items = common(argument.kind.item or ANY for argument in arguments)
    if name in _SAME_ITEMS or name in ("setunion", "tolist", "tomap", "toset", "values"):
        return Kind(declared, items)
    kinds = {
        "coalesce": common(argument.kind for argument in arguments),
        "element": first.item or ANY,
        "formatlist": Kind("list", STRING),
        "index": NATURAL,
        "length": NATURAL,
        "keys": Kind("list", WORD),
        "lookup": common([first.member(arguments[1:] and arguments[1].value), arguments[-1].kind]),
        "slice": Kind("list", first.item),
        "sort": Kind("list", STRING),
        "tostring": ANY,  # A null stays null.
        "split": Kind("list", arguments[-1].kind if arguments[-1].kind.is_text else STRING),
    }
    return WORD if name in _WORDS else kinds.get(name)
