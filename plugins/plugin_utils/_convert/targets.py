# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Where a resource's provisioners run, and how often: on the machines of a group, or on localhost, in a loop."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

from .._hcl.blocks import Block
from .._hcl.expressions import Call, Expression, Literal, Object, Splat, Tuple
from .._inventory.groups import safe_group
from .._machines.clouds import TABLES
from . import state
from .code import Binding, Code, access, compose, constant, function, sequence
from .kinds import ANY, NATURAL
from .loops import comprehension
from .project import Module, ProvisionedResource, Unconvertible, reference, traversal
from .references import keys_of
from .scope import Context, Instance, Scope

ITEM = Code("instance")
"""Roles have loops of their own, so ours does not use `item`."""

_STATELESS = {"null_resource": "triggers", "terraform_data": "triggers_replace"}


@dataclass
class Target:
    scope: Scope
    loop: Code | None = None
    triggers: Code | None = None
    identity: Code | None = None
    """What tells this instance from an earlier one at the same address, if neither the host nor the loop does.

    It is empty for an instance that Terraform has not made.
    """


def group_of(resource: ProvisionedResource, *, destroy: bool) -> str | None:
    """The inventory's group of the machines that the steps run on."""
    labels = _machine(resource, destroy=destroy)
    return _group(*resource.modules, *labels) if labels else None


def _group(*names: str) -> str:
    return safe_group("_".join(["tf_resource", *names]))


def _refuse_shared_group(resource: ProvisionedResource, kind: str, name: str) -> None:
    """A group's name holds no punctuation, so `web-a` and `web_a` would get each other's steps."""
    own = (*resource.modules, kind, name)
    for other, block in _lookalikes(resource, kind, name):
        if other != own and _group(*other) == _group(*own):
            reason = f"it would share a group with {resource.address}; rename one with a moved block"
            raise Unconvertible(block.span, reason, quote=".".join(block.labels))


def _lookalikes(resource: ProvisionedResource, kind: str, name: str) -> Iterator[tuple[tuple[str, ...], Block]]:
    """Resources that may differ from this one in punctuation alone, found with as little parsing as can be."""
    for module in resource.module.project.root.tree():
        if _group(*module.names) == _group(*resource.modules) and re.search("[_-]", "".join((*module.names, name))):
            for file in module.files.files(kind, *re.split("[_-]", name)):
                yield from (((*module.names, *block.labels), block) for block in file.blocks("resource", 2))


def target_of(context: Context, resource: ProvisionedResource, *, destroy: bool) -> Target:
    if machine := _machine(resource, destroy=destroy):
        _refuse_shared_group(resource, *machine)
        target = _on_machines(context, resource, machine)
    elif resource.type in _STATELESS and not destroy:
        target = _from_configuration(context, resource)
    else:
        target = _from_state(context, resource, destroy=destroy)
    if resource.type in _STATELESS and not destroy:
        target.identity = state.identity(target.scope, f"{resource.type}.{resource.name}")
        target.triggers = _triggers(target.scope, resource)
    return target


def _machine(resource: ProvisionedResource, *, destroy: bool) -> tuple[str, str] | None:
    """The resource itself, or the machine that a `null_resource` matches instance for instance."""
    if resource.type in TABLES:
        return resource.type, resource.name
    if destroy or resource.type not in _STATELESS:
        return None
    holders = [resource.block, *resource.provisioners]
    hosts = [host for block in holders for each in block.blocks("connection") if (host := each.get("host"))]
    found = {_matched(resource, host) for host in hosts}
    return found.pop() if len(found) == 1 else None


def _matched(resource: ProvisionedResource, host: Expression) -> tuple[str, str] | None:
    count, each = resource.block.get("count"), resource.block.get("for_each")
    keys = traversal(host)[1]
    index = reference(keys[1]) if keys[1:] else []
    match host:
        case Call(function="element", arguments=[Splat(target=target), position]):
            host, index = target, reference(position)
    if reference(host)[:2] == ["each", "value"] and each:
        host, index = each, ["each", "key"]
    labels = reference(host)[:2]
    block = resource.module.files.find("resource", *labels) if labels[1:] and labels[0] in TABLES else None
    if not block:
        return None
    if count:
        same = count == block.get("count") or (bool(block.get("count")) and _is_length_of(count, labels))
        matches = same and index == ["count", "index"]
    elif each:
        same = each == block.get("for_each") or (reference(each) == labels and len(traversal(each)[1]) == 1)
        matches = same and index == ["each", "key"]
    else:
        matches = not state.key_kind(block)
    return (labels[0], labels[1]) if matches else None


def _is_length_of(count: Expression, labels: list[str]) -> bool:
    match count:
        case Call(function="length", arguments=[Splat(target=target) | target]):
            return reference(target) == labels and len(traversal(target)[1]) == 1
    return False


def _module_scope(context: Context, module: Module, address: Code) -> Scope:
    """The instance of a module that has this address."""
    scope = Scope(context, module.lineage()[0])
    for depth, child in enumerate(module.lineage()[1:]):
        kind = state.key_kind(child.call)
        scope = scope.child(child, function("module_key", address, constant(depth), kind=kind) if kind else None)
    return scope


def _on_machines(context: Context, resource: ProvisionedResource, machine: tuple[str, str]) -> Target:
    scope = _module_scope(context, resource.module, Code("tf_module"))
    kind = state.key_kind(resource.block)
    # In a state of Terraform 0.11, the only instance of `count = 1` has no index.
    key = Code("tf_index | default(0)", kind, Binding.FILTER) if kind == NATURAL else Code("tf_index", kind or ANY)
    instance = Instance(resource.block, key if kind or resource.is_removed else None, machine=machine)
    if resource.type in _STATELESS:
        return Target(_as_configured(scope, resource, instance))
    return Target(scope.within(replace(instance, attribute=partial(state.of_host, scope, resource.type))))


def _from_configuration(context: Context, resource: ProvisionedResource) -> Target:
    """The user may delete a `null_resource` from the project. Its instances then follow from `count` or `for_each`."""
    levels = [*(module.call for module in resource.module.lineage()[1:]), resource.block]
    kinds = list(map(state.key_kind, levels))
    several = sum(map(bool, kinds))
    places = iter([ITEM] if several == 1 else [access(ITEM, constant(place)) for place in range(several)])
    *keys, own = [replace(next(places), kind=kind) if kind else None for kind in kinds]
    scope = root = Scope(context, resource.module.lineage()[0])
    for child, key in zip(resource.module.lineage()[1:], keys, strict=True):
        scope = scope.child(child, key)
    loop = _key_paths(root, resource, [], several) if several else None
    if loop and own and several == 1:
        name = f"{resource.address}.keys"
        loop = compose(
            "{:f} or {:f}", state.stored_keys(scope, resource.address), loop, kind=loop.kind, binding=Binding.OPERATOR
        )
        loop = context.define(name, loop, f"the instances of {resource.address}: from state, else as configured")
    return Target(_as_configured(scope, resource, Instance(resource.block, own)), loop)


def _key_paths(scope: Scope, resource: ProvisionedResource, path: list[Code], length: int) -> Code:
    """For each instance its key or, where modules have keys too, the list of all its keys."""
    child = next(iter(resource.module.lineage()[len(scope.module.names) + 1 :]), None)
    keys = keys_of(scope, child.call if child else resource.block)
    if not keys:
        return _key_paths(scope.child(child, None), resource, path, length) if child else sequence([])
    if length == 1:
        return keys
    with scope.context.loop_variable("key", keys.kind.item or ANY) as key:
        if len(path) + 1 == length or not child:
            return comprehension([key], keys, sequence([*path, key]))
        inner = _key_paths(scope.child(child, key), resource, [*path, key], length)
    return compose("{:f} | flatten(1)", comprehension([key], keys, inner))


def _as_configured(scope: Scope, resource: ProvisionedResource, instance: Instance) -> Scope:
    def attribute(name: str) -> Code:
        if value := resource.block.get("input" if name == "output" else name):
            return _argument(scope.within(instance), resource, name, value)
        stored = state.resource(scope, f"{resource.type}.{resource.name}", resource.block)
        return access(access(stored, instance.key) if instance.key else stored, constant(name))

    return scope.within(replace(instance, attribute=attribute))


def _argument(scope: Scope, resource: ProvisionedResource, name: str, value: Expression) -> Code:
    label = f"{resource.address}.{name}"
    return scope.context.define(label, scope.code(value), f"{label}, {value.span.where}")


def _from_state(context: Context, resource: ProvisionedResource, *, destroy: bool) -> Target:
    scope = _module_scope(context, resource.module, access(ITEM, constant("module")))
    # Each item holds the instance's id, so a replaced one runs its steps again.
    loop = state.read(scope, "query", constant(resource.address), "attribute='id', details=true, default=[]")
    if destroy:
        loop = compose("{:f} | selectattr('address', 'in', handoff_plan.destroying) | list", loop)
    stored = state.one_instance(scope, access(ITEM, constant("address")))
    attributes = context.define("instance_attributes", stored, "self, in a loop over instances")
    kind = state.key_kind(resource.block)
    key = access(ITEM, constant("key"))
    key = compose("{} | default(0, true)", key, kind=kind) if kind == NATURAL else replace(key, kind=kind or ANY)
    keyed = kind or resource.is_removed
    instance = Instance(resource.block, key if keyed else None, lambda name: access(attributes, constant(name)))
    return Target(scope.within(instance), loop)


def _triggers(scope: Scope, resource: ProvisionedResource) -> Code | None:
    argument, codes = _STATELESS[resource.type], list[Code]()
    value, ignored = resource.block.get(argument), list(_lifecycle(resource.block, "ignore_changes"))
    paths = [str(each.value).split(".") if isinstance(each, Literal) else reference(each) for each in ignored]
    if value and not any(path in (["all"], ["*"], [argument]) for path in paths):
        dropped = [path[1] for path in paths if path[:1] == [argument]]
        if dropped and isinstance(value, Object):
            kept = [n for n, key in enumerate(value.keys) if getattr(key, "value", None) not in dropped]
            codes.append(scope.code(Object(value.span, [value.keys[n] for n in kept], [value.values[n] for n in kept])))
        else:
            codes.append(_argument(scope, resource, argument, value))
    codes += map(scope.code, _lifecycle(resource.block, "replace_triggered_by"))
    return sequence(codes) if codes[1:] else next(iter(codes), None)


def _lifecycle(block: Block, argument: str) -> Iterator[Expression]:
    for lifecycle in block.blocks("lifecycle"):
        if value := lifecycle.get(argument):
            yield from value.items if isinstance(value, Tuple) else [value]
