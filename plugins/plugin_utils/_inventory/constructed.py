# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`filters` and Ansible's constructed options, applied to our hosts before Ansible has them."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, cast

from ansible.errors import AnsibleError, AnsibleUndefinedVariable
from ansible.inventory.group import to_safe_group_name
from ansible.plugins.inventory import Constructable
from ansible.template import Templar

from .._ansible.templating import as_data, as_template
from .._common.errors import HandoffError
from .._common.log import Log
from .expressions import Expression, Undecided, parse_expression
from .groups import Groups
from .model import Host
from .options import as_list, fields

_KEYED_FIELDS = ("key", "prefix", "separator", "parent_group", "default_value", "trailing_separator")


class _Recorder:
    """Stands in for Ansible's inventory, in which a group hides the host of the same name."""

    host: Host

    def __init__(self, groups: Groups) -> None:
        self._groups = groups

    def set_variable(self, host: str, name: str, value: Any) -> None:
        self.host.variables[name] = value
        if name == "ansible_host":
            self.host.addressed_by = "compose"

    def add_group(self, name: str) -> str:
        return name

    def add_host(self, host: str, group: str) -> None:
        self.host.groups.append(group)

    def add_child(self, group: str, child: str) -> None:
        if child not in (children := self._groups.details[group].children):
            children.append(child)


class Constructor(Constructable):
    """Ansible's own code does the work, so that the options mean here what they mean in every other plugin."""

    def __init__(
        self, options: Mapping[str, Any], templar: Templar, extra_vars: dict[str, Any], groups: Groups
    ) -> None:
        super().__init__()
        self.templar, self._vars, self._given = templar, extra_vars, options
        self._recorder = _Recorder(groups)
        self.inventory = cast(Any, self._recorder)
        self._sanitize_group_name = functools.cache(
            lambda text: groups.note(to_safe_group_name(text, force=True, silent=True), (str(text),))
        )
        self._filters = [_filter(entry) for entry in as_list(options["filters"])]
        keyed = [fields(entry, "An entry of keyed_groups", _KEYED_FIELDS, ["key"]) for entry in options["keyed_groups"]]
        texts = {
            "filters": [condition for _, condition in self._filters],
            "compose": options["compose"].values(),
            "groups": options["groups"].values(),
            "keyed_groups": [entry["key"] for entry in keyed],
        }
        self._expressions: dict[str, Expression] = {
            text: parse_expression(text, option) for option in texts for text in texts[option] if isinstance(text, str)
        }
        self.mentioned = {name for expression in self._expressions.values() for name in expression.names}
        for entry in keyed:
            if "{{" in (parent := str(entry.get("parent_group"))):
                self.mentioned |= parse_expression(f"'' }}}}{parent}{{{{ ''", "keyed_groups").names
        self._is_plain = not (options["use_extra_vars"] and extra_vars) and not any(
            "{" in str(entry.get("parent_group")) for entry in keyed
        )
        self._worked: set[str] = set()
        self._failures: dict[str, str] = {}

    def get_option(self, option: str, hostvars: object = None) -> Any:
        return self._given[option]

    def rejection(self, host: Host, shared: dict[str, Any]) -> str | None:
        """Why `filters` leaves the host out."""
        scope = self._scope(host, shared) if self._filters else {}
        for keeps, condition in self._filters:
            if self._holds(condition, scope, host):
                return None if keeps else f"it matches the filter `exclude: {condition}`"
        only_includes = self._filters and all(keeps for keeps, _ in self._filters)
        return "it matches no include of filters" if only_includes else None

    def shape(self, host: Host, shared: dict[str, Any]) -> None:
        given, strict = self._given, self._given["strict"]
        self._recorder.host = host
        try:
            if given["compose"]:
                self._set_composite_vars(given["compose"], self._scope(host, shared), host.name, strict)
            for name, condition in given["groups"].items():
                if self._holds(condition, self._scope(host, shared), host):
                    host.groups.append(self._sanitize_group_name(name))
            if given["keyed_groups"]:
                scope = self._scope(host, shared)
                self._add_host_to_keyed_groups(given["keyed_groups"], scope, host.name, strict, fetch_hostvars=False)
        except AnsibleError as error:
            raise HandoffError(f"{host}: {error}") from None

    def warn_of_failures(self, log: Log) -> None:
        """Without `strict`, Ansible would say nothing about a misspelt name."""
        for text, reason in self._failures.items():
            if text not in self._worked:
                log.warning(f"The expression `{text}` has a value for no host: {reason}. Text needs its own quotes.")

    def _scope(self, host: Host, shared: dict[str, Any]) -> dict[str, Any]:
        known = host.attributes | shared | host.variables
        known |= {"inventory_hostname": host.name, "inventory_hostname_short": host.name.partition(".")[0]}
        if "group_names" in self.mentioned:
            known["group_names"] = sorted(set(host.groups))
        scope: dict[str, Any] = as_data({name: known[name] for name in self.mentioned if name in known})
        return scope

    def _holds(self, condition: Any, scope: dict[str, Any], host: Host) -> bool:
        if not isinstance(condition, str):
            return bool(condition)
        try:
            # A list comes back as it is on every version of Ansible.
            return bool(self._compose(as_template(f"[1] if ({condition}) else []"), scope, shown=condition))
        except Exception as error:
            if self._given["strict"] or not isinstance(error, AnsibleUndefinedVariable):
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
        if self._is_plain and (expression := self._expressions.get(template)):
            try:
                return expression.follow(variables)
            except LookupError as error:
                raise AnsibleUndefinedVariable(f"{error} is undefined") from None
            except Undecided:
                pass
        return super()._compose(template, variables)  # type: ignore[no-untyped-call]


def _filter(entry: object) -> tuple[bool, Any]:
    given = fields(entry, "An entry of filters", ("include", "exclude"))
    if len(given) != 1:
        raise HandoffError("An entry of filters must have either include or exclude. Make it two entries.")
    ((verb, condition),) = given.items()
    return verb == "include", condition
