# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `ansible/ansible` provider's resource and action, as the arguments of `include_playbook`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..._hcl.expressions import Call, Expression, Literal
from ..._hcl.parser import parse_expression
from ..._inventory.instances import PLAYBOOK_RESOURCE
from ..reading.provisioners import Provisioner, keyword
from .connections import may_be_on
from .problems import Unconvertible
from .values import PROJECT, Jinja, Values

_OPTIONS = {
    "check_mode": "check",
    "diff_mode": "diff",
    "private_key_file": "private-key",
    "connection_type": "connection",
    "inventory_files": "inventory",
    "vault_ids": "vault-id",
} | {
    name: name.replace("_", "-")
    for name in (
        *("tags", "skip_tags", "limit", "forks", "timeout", "user", "force_handlers", "vault_password_file"),
        *("become", "become_user", "become_method", "ssh_common_args", "ssh_extra_args", "scp_extra_args"),
        "sftp_extra_args",
    )
}
_NO_OPTIONS = ("playbooks", "inventories", "extra_vars", "extra_vars_files", "verbosity", "quiet")

_GROUPS = '"%{for group in try(coalescelist(self.groups), ["default"])}[${group}]\\n${self.name}\\n%{endfor}"'
_FROM_STATE = {
    "tags": ("tags", "self.tags"),
    "limit": ("limit", 'try(join(",", self.limit), "")'),
    "check_mode": ("check", "self.check_mode"),
    "diff_mode": ("diff", "self.diff_mode"),
    "force_handlers": ("force-handlers", "self.force_handlers"),
    "vault_password_file": ("vault-password-file", "self.vault_password_file"),
}
"""For an argument of the resource, its option and that option's value."""


def playbook_arguments(
    provisioner: Provisioner, values: Values, prepare: Callable[[Expression], Expression]
) -> dict[str, Any]:
    """`prepare` checks an expression, and takes its secrets out."""
    given = dict(provisioner.arguments)
    binary = given.pop("ansible_playbook_binary", None)
    if binary and str(keyword(binary)).rpartition("/")[2] not in ("ansible-playbook", "true"):
        raise Unconvertible(binary.span, "another program than ansible-playbook runs this playbook")
    if provisioner.kind == PLAYBOOK_RESOURCE:
        arguments = _of_resource(given, values)
    else:
        arguments = _of_action({name: prepare(value) for name, value in given.items()}, values)
    return {name: value for name, value in arguments.items() if value} | {"working_dir": Jinja.of(PROJECT)}


def _of_resource(given: dict[str, Expression], values: Values) -> dict[str, Any]:
    """The resource stays, so its values are read from the state."""

    def stored(text: str) -> Any:
        return values.data(parse_expression(text, ""))

    if may_be_on(ignoring := given.get("ignore_playbook_failure")) and ignoring:
        raise Unconvertible(ignoring.span, "a failed play ends the run", quote="ignore_playbook_failure")
    files = [f'try(formatlist("@%s", self.{name}), [])' for name in ("var_files", "vault_files") if name in given]
    variables = ['"hostname=${self.name}"', *files, *(["self.extra_vars"] if "extra_vars" in given else [])]
    options = {option: stored(text) for name, (option, text) in _FROM_STATE.items() if name in given}
    return {
        "playbooks": [stored("self.playbook")],
        "inventories": [stored(_GROUPS if "groups" in given else '"[default]\\n${self.name}"')],
        "options": options | {"extra-vars": list(map(stored, variables))},
    }


def _of_action(given: dict[str, Expression], values: Values) -> dict[str, Any]:
    for name, value in given.items():
        if name not in (*_OPTIONS, *_NO_OPTIONS):
            raise Unconvertible(value.span, "this argument has no counterpart in an included playbook", quote=name)
    options = {_OPTIONS[name]: values.data(value) for name, value in given.items() if name in _OPTIONS}
    variables = [given["extra_vars"]] if "extra_vars" in given else []
    if files := given.get("extra_vars_files"):
        variables.append(Call(files.span, "formatlist", [Literal(files.span, "@%s"), files]))
    if variables:
        options["extra-vars"] = list(map(values.data, variables))
    return {name: values.data(given[name]) for name in ("playbooks", "inventories") if name in given} | {
        "options": options
    }
