# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Resources and data sources, which the playbook reads from state when it runs."""

from __future__ import annotations

from .._common.secrets import may_hold_secret
from .._hcl.blocks import Block
from .._machines.clouds import TABLES
from .._machines.secrets import keeps_secrets
from .code import Binding, Code, access, compose, constant, function, mapping
from .kinds import ANY, NATURAL, WORD, Kind
from .scope import Scope
from .text import concatenate

DELETED = "deleted_resources"
_OBJECT = Kind("map", ANY)
_WORKSPACE = (
    "{}.workspace | default(lookup('ansible.builtin.env', 'TF_WORKSPACE'))"
    " or lookup('ansible.builtin.file', {} ~ '/.terraform/environment', errors='ignore') or 'default'"
)


def key_kind(block: Block) -> Kind | None:
    """What tells the instances of a block apart, if it has several."""
    return NATURAL if block.get("count") else WORD if block.get("for_each") else None


def resource(scope: Scope, name: str, block: Block) -> Code:
    """In the shape that Terraform gives it: one object, a list by `count`, or a map by `for_each`."""
    address = concatenate(_module_address(scope), name)
    if block.get("count"):
        code = read(scope, "query", address, "default=[], include_sensitive=true", Kind("list", _OBJECT))
    elif block.get("for_each"):
        code = read(scope, "lookup", address, "by='key', default=dict(), include_sensitive=true", Kind("map", _OBJECT))
    else:
        code = one_instance(scope, address)
    secret = keeps_secrets(name.split(".")[-2])
    return scope.context.define(scope.qualified(name), code, f"{scope.qualified(name)}, from state", secret=secret)


def of_host(scope: Scope, resource_type: str, attribute: str) -> Code:
    """An attribute of the play's host. A secret does not go into the inventory."""
    if may_hold_secret(attribute) or attribute in TABLES[resource_type].secrets:
        machine = scope.context.define("machine", one_instance(scope, Code("tf_address")), "self", secret=True)
        return access(machine, constant(attribute))
    scope.context.attributes.add(attribute)
    return access(Code("tf_attributes"), constant(attribute))


def one_instance(scope: Scope, address: Code) -> Code:
    return read(scope, "lookup", address, "include_sensitive=true", _OBJECT)


def identity(scope: Scope, name: str) -> Code:
    """An instance's id, or "" if there is none. For a resource that the user has deleted, the workspace stands in."""
    address = concatenate(_module_address(scope), name, *_index(scope))
    note = "If you delete a null_resource or terraform_data, list its address here. Else its steps are skipped."
    deleted = scope.context.define(DELETED, constant([]), note)
    default = f"{workspace(scope)} if {constant(scope.qualified(name))} in {deleted} else ''"
    code = read(scope, "lookup", address, f"attribute='id', default={default}", WORD)
    return scope.context.define(scope.qualified(f"{name}.id"), code, f"{scope.qualified(name)}.id, from state")


def stored_keys(scope: Scope, name: str) -> Code:
    return compose("{} | list", read(scope, "lookup", constant(name), "by='key', attribute='id', default=dict()"))


def workspace(scope: Scope) -> Code:
    code = compose(_WORKSPACE, _options(scope), scope.context.project_dir, kind=WORD, binding=Binding.OPERATOR)
    return scope.context.define("terraform_workspace", code, "terraform.workspace")


def _options(scope: Scope) -> Code:
    where = mapping([(constant("project_path"), scope.context.project_dir)])
    return scope.context.define("terraform_state", where, "where the state is; keep it the same as in terraform.yml")


def _index(scope: Scope) -> list[Code | str]:
    """The key of the scope's instance, as an address spells it."""
    key = scope.instance.key if scope.instance else None
    return ["[", function("jsonencode", key, kind=WORD) if key.kind != NATURAL else key, "]"] if key else []


def read(scope: Scope, function_name: str, address: Code, options: str, kind: Kind = ANY) -> Code:
    pattern = f"{function_name}('handoff.terraform.resource', {{}}, {options}, **{{}})"
    return compose(pattern, address, _options(scope), kind=kind, binding=Binding.ATOM)


def _module_address(scope: Scope) -> Code:
    """Such as `module.web["a"].`, or nothing at the root."""
    if not scope.caller:
        return constant("")
    return concatenate(_module_address(scope.caller), f"module.{scope.module.names[-1]}", *_index(scope.caller), ".")
