# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The names that expressions start with: variables, locals, paths, modules, resources, `self`, `count` and `each`."""

from __future__ import annotations

import os
from dataclasses import replace

from .._common.secrets import names_a_secret
from .._hcl.blocks import Block
from .._hcl.expressions import Expression, Literal, Name, Splat
from . import state
from .code import (
    UNKNOWN,
    Binding,
    Code,
    access,
    as_number,
    as_text,
    choose,
    compose,
    constant,
    function,
    mapping,
    sequence,
)
from .kinds import ANY, GIVEN, NATURAL, WORD, Kind, declared, read_type
from .loops import comprehension
from .project import Module, Unconvertible, reference, traversal
from .scope import Scope
from .secrets import is_sensitive

Resolved = tuple[Code, list[Expression]]
"""A value, and the keys that are still to be applied to it."""


def resolve(scope: Scope, expression: Expression) -> Resolved:
    root, keys = traversal(expression)
    if not isinstance(root, Name):
        return scope.code(root), keys
    if root.name in scope.names:
        return scope.names[root.name], keys
    instance, context = scope.instance, scope.context
    match reference(expression):
        case ["var" | "local" as kind, name, *_]:
            return _named(scope, kind, name, expression), keys[1:]
        case ["path", "module", *_]:
            return constant(os.path.relpath(scope.module.folder, context.project.folder)), keys[1:]
        case ["path", "root" | "cwd" as which, *_]:
            return constant(".") if which == "root" else context.project_dir, keys[1:]
        case ["terraform" | "tofu", "workspace" | "env", *_]:
            return state.workspace(scope), keys[1:]
        case ["count", "index", *_] if instance:
            return replace(instance.key, kind=NATURAL) if instance.key else constant(0), keys[1:]
        case ["each", "key", *_] if instance and instance.key:
            return replace(instance.key, kind=WORD), keys[1:]
        case ["each", "value", *_] if instance and instance.key and (items := instance.block.get("for_each")):
            return _each_value(scope.within(None).code(items), instance.key), keys[1:]
        case ["self", name, *_] if instance and instance.attribute:
            return instance.attribute(name), keys[1:]
        case ["module", name, *_]:
            return _module(scope, _child(scope, name, expression), keys[1:])
        case ["resource", kind, name, *_] if block := scope.module.files.find("resource", kind, name):
            return _instances(state.resource(scope, f"{kind}.{name}", block), block, keys[2:])
        case ["data", kind, name, *_] if block := scope.module.files.find("data", kind, name):
            return _instances(state.resource(scope, f"data.{kind}.{name}", block), block, keys[2:])
        case [kind, name, *_] if block := scope.module.files.find("resource", kind, name):
            own = _own_machine(scope, (kind, name), keys[1:])
            return own or _instances(state.resource(scope, f"{kind}.{name}", block), block, keys[1:])
    raise Unconvertible(expression.span, "nothing here is declared under this name")


def keys_of(scope: Scope, block: Block) -> Code | None:
    """The keys of a block's instances, by its `count` or `for_each`."""
    if count := block.get("count"):
        number = scope.within(None).code(count)
        number = number if number.kind == NATURAL else compose("{:f} | int", _count(number))
        return compose("range({}) | list", number, kind=Kind("list", NATURAL))
    if items := block.get("for_each"):
        return compose("{:f} | sort(case_sensitive=true)", scope.within(None).code(items), kind=Kind("list", WORD))
    return None


def _count(number: Code) -> Code:
    """Terraform 0.11 also counts with true and false."""
    return number if isinstance(number.value, bool) or number.kind.name == "bool" else as_number(number)


def _each_value(items: Code, key: Code) -> Code:
    if items.kind.is_sequence:
        return replace(key, kind=WORD)
    return access(items, key) if items.kind.name == "map" else function("each_value", items, key)


def _instances(code: Code, block: Block, keys: list[Expression]) -> Resolved:
    """Terraform 0.11 lets `count = 1` go without an index."""
    if block.get("count") and keys and isinstance(keys[0], Literal) and str(keys[0].value).isidentifier():
        return access(code, constant(0)), keys
    return code, keys


def _own_machine(scope: Scope, labels: tuple[str, str], keys: list[Expression]) -> Resolved | None:
    """An attribute of the machine that the play is on."""
    instance = scope.instance
    if not instance or instance.machine != labels:
        return None
    if instance.key and not (keys and reference(keys[0]) in (["count", "index"], ["each", "key"])):
        return None
    match keys[1:] if instance.key else keys:
        case [Literal(value=str(name)), *rest]:
            return state.of_host(scope, labels[0], name), rest
    return None


def _named(scope: Scope, kind: str, name: str, use: Expression) -> Code:
    label = f"{kind}.{name}"
    if label not in scope.known:
        try:
            scope.known[label] = (_variable if kind == "var" else _local)(scope.within(None), name, use)
        except RecursionError:
            raise Unconvertible(use.span, "it is defined in terms of itself") from None
    return scope.known[label]


def _local(scope: Scope, name: str, use: Expression) -> Code:
    if not (value := scope.module.local(name)):
        raise Unconvertible(use.span, "no local value has this name")
    label = scope.qualified(f"local.{name}")
    scope.context.secrets.note(scope.module, label, value)
    return scope.context.define(label, scope.code(value), f"{label}, {value.span.where}")


def _variable(scope: Scope, name: str, use: Expression) -> Code:
    block, context, label = scope.module.files.find("variable", name), scope.context, scope.qualified(f"var.{name}")
    if not block:
        raise Unconvertible(use.span, "no variable has this name")
    wanted = read_type(block.get("type"))
    sensitive, default = is_sensitive(block), block.get("default")
    module, value = scope.module.given(name) or (scope.module, None)
    if value and sensitive:
        context.secrets.follow(module, value, label)
    elif value:
        context.secrets.note(module, label, value)
    if not value or (not scope.caller and (sensitive or context.secrets.name_for(value))):
        if scope.caller:
            raise Unconvertible(use.span, "the module's caller gives this variable no value")
        secret = sensitive or bool(value) or names_a_secret(name)
        return _supplied(scope, name, wanted, secret=secret)
    code = (scope.caller if scope.caller and module is not scope.module else scope).code(value)
    if default and getattr(block.get("nullable"), "value", None) is False and code.kind == ANY:
        absent = constant(True) if code.is_null else compose("{:f} is none", code, binding=Binding.OPERATOR)
        code = choose(absent, scope.code(default), code)
    return context.define(label, _converted(code, wanted), f"{label}, {value.span.where}", secret=sensitive)


def _supplied(scope: Scope, name: str, wanted: object, *, secret: bool) -> Code:
    code = scope.context.variables.supply(
        f"var.{name}", f"var.{name}", secret=secret, kind=GIVEN, environment=f"TF_VAR_{name}"
    )
    if wanted in ("any", "string"):
        return code if wanted == "any" else as_text(code)
    return function("given", code, constant(wanted), kind=declared(wanted))


def _converted(code: Code, wanted: object) -> Code:
    """A value as the variable's type makes it. Where it is known to fit already, it stays plain."""
    kind = declared(wanted)
    if wanted == "any" or code.is_null or (wanted == "string" and code.kind.is_text):
        return code
    converted = function("convert", code, constant(wanted), kind=kind)
    if code.fixed or (converted.value is not UNKNOWN and repr(converted.value) != repr(code.value)):
        return converted
    if converted.value is not UNKNOWN or (kind.name == code.kind.name and kind.item == code.kind.item):
        return replace(code, kind=code.kind._replace(name="set")) if kind.name == "set" else code
    return replace(converted, file=code.file)


def _child(scope: Scope, name: str, use: Expression) -> Module:
    if child := scope.module.children.get(name):
        return child
    reason = "the module is not downloaded; run `terraform get`" if name in scope.module.calls else "no such module"
    raise Unconvertible(use.span, reason)


def _module(scope: Scope, child: Module, keys: list[Expression]) -> Resolved:
    if not state.key_kind(child.call):
        return _outputs(scope.child(child, None), keys)
    if keys:
        key = scope.code(keys[0])
        return _outputs(scope.child(child, as_number(key) if child.call.get("count") else key), keys[1:])
    return _every_instance(scope, child, []), []


def _every_instance(scope: Scope, child: Module, keys: list[Expression]) -> Code:
    every = keys_of(scope, child.call) or constant([None])
    with scope.context.loop_variable("key", every.kind.item or ANY) as key:
        inner = scope.child(child, key)
        code, rest = _outputs(inner, keys)
        for step in rest:
            code = access(code, scope.code(step))
    if child.call.get("count"):
        return comprehension([key], every, code)
    pairs = comprehension([key], every, sequence([key, code]))
    return compose("dict({})", pairs, kind=Kind("map", code.kind), binding=Binding.ATOM)


def module_splat(scope: Scope, splat: Splat) -> Code | None:
    """`module.web[*].ip` needs only that one output."""
    names, (root, keys) = reference(splat.target), traversal(splat.each)
    if names[:1] != ["module"] or len(traversal(splat.target)[1]) != 1 or not isinstance(root, Name):
        return None
    child = _child(scope, names[1], splat)
    return _every_instance(scope, child, keys) if child.call.get("count") else None


def _outputs(scope: Scope, keys: list[Expression]) -> Resolved:
    if keys and isinstance(keys[0], Literal):
        return _output(scope, str(keys[0].value)), keys[1:]
    names = [block.labels[0] for file in scope.module.files.declaring("output") for block in file.blocks("output", 1)]
    return mapping([(constant(name), _output(scope, name)) for name in names]), keys


def _output(scope: Scope, name: str) -> Code:
    block = scope.module.files.find("output", name)
    if not block or not (value := block.get("value")):
        # Terraform accepts this only inside try().
        return compose("undef(hint={})", constant(f"The module has no output {name}."), binding=Binding.ATOM)
    label = scope.qualified(name)
    if sensitive := is_sensitive(block):
        scope.context.secrets.follow(scope.module, value, label)
    return scope.context.define(label, scope.code(value), f"{label}, {value.span.where}", secret=sensitive)
