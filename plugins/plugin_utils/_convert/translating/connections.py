# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`connection` blocks as Ansible's variables."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from ..._common.network import NO_ADDRESS
from ..._configuration.references import references
from ..._hcl.expressions import Call, Expression, Literal, Template
from .problems import Unconvertible
from .values import INSTANCE, Jinja, Values

SECRET_ARGUMENTS = ("password", "private_key", "bastion_password", "bastion_private_key", "proxy_user_password")

_FILES = ("private_key", "certificate", "bastion_private_key", "bastion_certificate", "cacert")
_OLD_KEYS = ("key_file", "bastion_key_file")
_OF_SSH = ("agent", "agent_identity", "certificate", "host_key")
_OF_BASTION = tuple(
    f"bastion_{name}" for name in ("host", "user", "port", "password", "private_key", "certificate", "host_key")
)
_INHERITED = ("user", "port", "password", "private_key")
_OF_WINRM = ("https", "insecure", "use_ntlm", "cacert")
_KNOWN = {"type", "host", "timeout", "script_path", "target_platform", *_INHERITED, *_OF_SSH, *_OF_BASTION, *_OF_WINRM}

_CONTROL_PATH = Jinja("%(directory)s/{{ ((ansible_host ~ ansible_ssh_extra_args) | hash)[:12] }}-%%p-%%r")
"""A connection that is shared skips the check of the host key, and keeps the first login's forwarding of the agent."""
_OWN_OPTIONS_FIRST = Jinja(f"{Jinja.of('ansible_ssh_extra_args')} {Jinja.of(f'{INSTANCE}.ssh_args')}")
"""For a machine's step on another machine. The inventory may pin the first one's key, and ssh's first option wins."""

_Condition = bool | str
"""What is decided already, or the Jinja expression that decides when the playbook runs."""


class Connection(NamedTuple):
    variables: dict[str, Any]
    timeout: Any = None
    script_path: Any = None


def translate_connection(arguments: Mapping[str, Expression], values: Values, *, on_machine: bool) -> Connection:
    """Without `host`, a machine is reached at the address that the inventory gives it, as in Terraform 0.11."""
    # The earliest releases took the path of a key.
    arguments = {
        name.replace("key_file", "private_key"): Call(value.span, "file", [value]) if name in _OLD_KEYS else value
        for name, value in arguments.items()
    }
    if unknown := sorted(arguments.keys() - _KNOWN):
        name = unknown[0]
        raise Unconvertible(arguments[name].span, f"the connection argument {name} has no counterpart", quote=name)
    block = _Block(arguments, values)
    winrm = block.equals("type", "winrm")
    variables = {} if on_machine and not winrm else {"ansible_connection": _either(winrm, "winrm", "ssh")}
    if "host" in arguments:
        # With an empty address Ansible would connect to the host's name.
        variables["ansible_host"] = block.value("host", NO_ADDRESS)
    variables["ansible_user"] = block.value("user", _either(winrm, "Administrator", "root"))
    if "port" in arguments or winrm:
        winrm_port = _either(block.is_on("https"), 5986, 5985) if winrm else None
        variables["ansible_port"] = block.value("port", _either(winrm, winrm_port, 22))
    if "password" in arguments:
        variables["ansible_password"] = block.value("password")
    if winrm is not True:
        variables |= _ssh_variables(block, variables["ansible_user"])
        if on_machine and "host" in arguments and all(one.root != "self" for one in references(arguments["host"])):
            variables["ansible_ssh_args"] = _OWN_OPTIONS_FIRST
    if winrm:
        variables |= _winrm_variables(block)
    script_path = None
    if windows := _any_of(winrm, block.equals("target_platform", "windows")):
        variables["ansible_shell_type"] = _either(windows, "powershell", "sh")
        # The suffix makes the commands a batch file, as they are in Terraform.
        batch_file = _either(winrm, "C:/Temp/terraform_%RAND%.cmd", "C:/windows/temp/terraform_%RAND%.cmd")
        script_path = _either(windows, batch_file, "")
    return Connection(variables, block.timeout(), block.value("script_path", script_path))


def may_be_on(argument: Expression | None) -> bool:
    """Tell whether a switch such as `agent` is true, or may turn out to be."""
    return argument is not None and (not isinstance(argument, Literal) or argument.value in (True, "true", "1"))


class _Block:
    """The arguments of a connection. One that is null or empty counts as not given."""

    def __init__(self, arguments: Mapping[str, Expression], values: Values) -> None:
        self.arguments, self.values = arguments, values

    def value(self, name: str, default: Any = None) -> Any:
        match expression := self.arguments.get(name):
            case None | Literal(value=""):
                return default
            case Call(function="file", arguments=[path]) if name in _FILES:
                return self.values.path(path)
            case _ if name in _FILES:  # Terraform takes a key's content, and Ansible its path.
                return Jinja.of(f"{self._code(expression)} | handoff.terraform.private_file")
            case Literal() | Template():
                return self.values.text(expression)
        return Jinja.of(self._code(expression) + ("" if default is None else f" or {_as_code(default)}"))

    def equals(self, name: str, word: str) -> _Condition:
        expression = self.arguments.get(name)
        if expression and not isinstance(expression, Literal):
            return f"{self._code(expression)} == '{word}'"
        return isinstance(expression, Literal) and expression.value == word

    def is_on(self, name: str) -> _Condition:
        expression = self.arguments.get(name)
        if expression and not isinstance(expression, Literal):
            return f"({self._code(expression)} or false) | bool"
        return isinstance(expression, Literal) and expression.value in (True, "true", "1")

    def timeout(self) -> Any:
        """Terraform takes a timeout without a unit for five minutes, which is our default too."""
        match expression := self.arguments.get("timeout"):
            case None:
                return None
            case Literal(value=value):
                return value if re.search(r"[smh]\Z", str(value)) else None
            case Template():
                return self.values.text(expression)
        code = self._code(expression)
        return Jinja.of(f"{code} if {code} | string is search('[smh]$') else '5m'")

    def _code(self, expression: Expression) -> str:
        return self.values.raw_code(expression) if self.values.may_be_null(expression) else self.values.code(expression)


def _ssh_variables(block: _Block, user: Any) -> dict[str, Any]:
    given = block.arguments
    variables = {"ansible_ssh_private_key_file": key} if (key := block.value("private_key")) else {}
    names = (*_OF_SSH, *_INHERITED, *_OF_BASTION) if "bastion_host" in given else _OF_SSH
    options = {name: user if name == "user" else block.value(name) for name in names if name in given}
    name = block.values.define("ssh_options", options) if options else "{}"
    return variables | {
        "ansible_host_key_checking": True,
        "ansible_ssh_extra_args": Jinja.of(f"{name} | handoff.terraform.ssh_args"),
        "ansible_control_path": _CONTROL_PATH,
    }


def _winrm_variables(block: _Block) -> dict[str, Any]:
    variables = {
        "ansible_winrm_scheme": _either(block.is_on("https"), "https", "http"),
        "ansible_winrm_transport": _either(block.is_on("use_ntlm"), "ntlm", "basic"),
        "ansible_winrm_server_cert_validation": _either(block.is_on("insecure"), "ignore", "validate"),
    }
    if certificate := block.value("cacert"):
        variables["ansible_winrm_ca_trust_path"] = certificate
    return variables


def _either(condition: _Condition, then: Any, otherwise: Any) -> Any:
    if isinstance(condition, bool):
        return then if condition else otherwise
    return Jinja.of(f"{_as_code(then)} if {condition} else {_as_code(otherwise)}")


def _any_of(*conditions: _Condition) -> _Condition:
    return True in conditions or " or ".join(map(str, filter(None, conditions))) or False


def _as_code(value: Any) -> str:
    """Return a constant, or a template that is one expression, as a part of a larger expression."""
    if not isinstance(value, Jinja):
        return repr(value)
    code = value.removeprefix("{{ ").removesuffix(" }}")
    return f"({code})" if " " in code else code
