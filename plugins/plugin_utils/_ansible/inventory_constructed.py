# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`filters` and Ansible's constructed options, applied to our hosts before Ansible has them."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, cast

from ansible.errors import AnsibleError, AnsibleUndefinedVariable
from ansible.plugins.inventory import Constructable
from ansible.template import Templar

from .._common.errors import HandoffError
from .._common.log import Log
from .._common.options import Spec, check_options, check_value
from .._inventory.expressions import JinjaExpression, Undecided, parse_expression
from .._inventory.groups import Groups
from .._inventory.hidden import Hidden, in_clear
from .._inventory.model import Host
from . import compat
from .templating import as_data, as_template

# Expressions stay raw: as plain text they would lose the mark that lets Ansible evaluate them.
_RAW = {"type": "raw"}
_FILTER = {"include": _RAW, "exclude": _RAW}
_KEYED_GROUP: Spec = {
    "key": {**_RAW, "required": True, "empty": "unset"},
    **dict.fromkeys(("prefix", "separator", "parent_group", "default_value", "trailing_separator"), _RAW),
}


class _Recorder:
    """Stands in for Ansible's inventory, in which a group hides the host of the same name."""

    host: Host

    def __init__(self, groups: Groups) -> None:
        self._groups = groups

    def set_variable(self, host: str, name: str, value: Any) -> None:
        self.host.assign({name: value}, "compose")

    def add_group(self, name: str) -> str:
        return name

    def add_host(self, host: str, group: str) -> None:
        self.host.groups.append(group)

    def add_child(self, group: str, child: str) -> None:
        if child not in (children := self._groups.details[group].children):
            children.append(child)


class Constructor(Constructable):
    """Evaluates the expressions with Ansible's own code, so that they mean what they do in other plugins."""

    def __init__(
        self, options: Mapping[str, Any], templar: Templar, extra_vars: dict[str, Any], groups: Groups
    ) -> None:
        super().__init__()
        self.templar, self._vars, self._given = templar, extra_vars, options
        self._recorder = _Recorder(groups)
        self.inventory = cast(Any, self._recorder)
        self._sanitize_group_name = functools.cache(
            lambda text: groups.note(compat.safe_group_name(text), (str(text),))
        )
        self._filters = [_filter(entry) for entry in _entries(options, "filters")]
        keyed = [
            check_options(entry, _KEYED_GROUP, place="keyed_groups") for entry in _entries(options, "keyed_groups")
        ]
        texts = {
            "filters": [condition for _, condition in self._filters],
            "compose": options["compose"].values(),
            "groups": options["groups"].values(),
            "keyed_groups": [entry["key"] for entry in keyed],
        }
        self._expressions: dict[str, JinjaExpression] = {
            text: parse_expression(text, option) for option in texts for text in texts[option] if isinstance(text, str)
        }
        self.mentioned = {name for expression in self._expressions.values() for name in expression.names}
        self.words = {word for expression in self._expressions.values() for word in expression.words}
        for entry in keyed:
            if "{{" in (parent := str(entry.get("parent_group"))):
                # A parent is a template. Between two empty expressions it can be parsed as one.
                inside = parse_expression("'' }}" + parent + "{{ ''", "keyed_groups")
                self.mentioned |= inside.names
                self.words |= inside.words
        self._may_skip_jinja = not (options["use_extra_vars"] and extra_vars) and not any(
            "{" in str(entry.get("parent_group")) for entry in keyed
        )
        self._worked: set[str] = set()
        self._failures: dict[str, str] = {}
        self._broken_conditions: dict[str, HandoffError] = {}

    def get_option(self, option: str, hostvars: object = None) -> Any:
        return self._given[option]

    def rejection(self, host: Host, shared: dict[str, Any]) -> str | None:
        """Return why `filters` leaves the host out, or None if it stays."""
        scope = self._scope(host, shared) if self._filters else {}
        for keeps, condition in self._filters:
            if self._holds(condition, scope, host):
                return None if keeps else f"it matches the filter `exclude: {condition}`"
        only_includes = self._filters and all(keeps for keeps, _ in self._filters)
        return "it matches no include of filters" if only_includes else None

    def shape(self, host: Host, shared: dict[str, Any]) -> None:
        given, strict = self._given, self._is_strict(host)
        self._recorder.host = host
        try:
            if given["compose"]:
                copies = self._hidden_copies(host)
                self._set_composite_vars(given["compose"], self._scope(host, shared), host.name, strict)
                host.assign(copies, "compose")
            for name, condition in given["groups"].items():
                if self._is_member(condition, self._scope(host, shared), host):
                    host.groups.append(self._sanitize_group_name(name))
            if given["keyed_groups"]:
                scope = self._scope(host, shared)
                self._add_host_to_keyed_groups(given["keyed_groups"], scope, host.name, strict, fetch_hostvars=False)
        except AnsibleError as error:
            raise HandoffError(f"{host}: {error}") from None

    def report_failures(self, log: Log) -> None:
        """Tell of each expression that worked for no host. Without `strict`, Ansible would hide a misspelt name."""
        if errors := [error for text, error in self._broken_conditions.items() if text not in self._worked]:
            raise errors[0]
        for text, reason in self._failures.items():
            if text not in self._worked:
                log.warning(f"The expression `{text}` has a value for no host: {reason}. Text needs its own quotes.")

    def _hidden_copies(self, host: Host) -> dict[str, Hidden]:
        """Return the entries of `compose` that only rename a hidden variable. Expressions see its value in clear."""
        named = {name: host.variables.get(str(text).strip()) for name, text in self._given["compose"].items()}
        return {name: value for name, value in named.items() if isinstance(value, Hidden)}

    def _is_strict(self, host: Host) -> bool:
        """A machine that is only planned lacks most of its values."""
        return bool(self._given["strict"]) and not host.resource.planned

    def _scope(self, host: Host, shared: dict[str, Any]) -> dict[str, Any]:
        known = host.attributes | shared | host.variables
        known |= {"inventory_hostname": host.name, "inventory_hostname_short": host.name.partition(".")[0]}
        if "group_names" in self.mentioned:
            known["group_names"] = sorted(set(host.groups))
        scope: dict[str, Any] = as_data({name: in_clear(known[name]) for name in self.mentioned if name in known})
        return scope

    def _is_member(self, condition: Any, scope: dict[str, Any], host: Host) -> bool:
        """Evaluate an entry of `groups`. As in other plugins, without `strict` a host for which it fails stays out."""
        try:
            return self._holds(condition, scope, host)
        except HandoffError as error:
            if self._is_strict(host):
                raise
            self._broken_conditions.setdefault(condition, error)
            return False

    def _holds(self, condition: Any, scope: dict[str, Any], host: Host) -> bool:
        """Evaluate a condition. Without `strict`, one that meets an undefined value or a null is false."""
        if not isinstance(condition, str):
            return bool(condition)
        try:
            # A list comes back as it is on every version of Ansible.
            return bool(self._compose(as_template(f"[1] if ({condition}) else []"), scope, shown=condition))
        except Exception as error:
            # Each version wraps Python's error in its own way, but all quote the name of the type.
            lacks_value = isinstance(error, AnsibleUndefinedVariable) or "NoneType" in str(error)
            if self._is_strict(host) or not lacks_value:
                raise HandoffError(f"Cannot evaluate `{condition}` for {host}: {error}") from None
            return False

    def _compose(self, template: Any, variables: dict[str, Any], disable_lookups: Any = ..., *, shown: str = "") -> Any:
        if not isinstance(template, str):
            return template
        try:
            value = self._evaluate(template, variables)
        except Exception as error:
            self._failures.setdefault(shown or template, str(error).rstrip("."))
            raise
        self._worked.add(shown or template)
        return value

    def _evaluate(self, template: str, variables: dict[str, Any]) -> Any:
        if self._may_skip_jinja and (expression := self._expressions.get(template)):
            try:
                return expression.follow(variables, keeps_types=compat.MARKS_TEMPLATES)
            except LookupError as error:
                raise AnsibleUndefinedVariable(f"{error} is undefined") from None
            except Undecided:
                pass
        return super()._compose(template, variables)  # type: ignore[no-untyped-call]


def _entries(options: Mapping[str, Any], name: str) -> list[dict[str, Any]]:
    return check_value(options[name], {"type": "list", "elements": "dict"}, name) or []


def _filter(entry: dict[str, Any]) -> tuple[bool, Any]:
    """Return whether an entry of `filters` keeps the hosts that it matches, and its condition."""
    given = check_options(entry, _FILTER, place="filters", exactly_one_of=_FILTER)
    return (True, given["include"]) if given["exclude"] is None else (False, given["exclude"])
