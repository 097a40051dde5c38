# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`connection` blocks as Ansible's variables."""

from __future__ import annotations

import re
from dataclasses import dataclass
from typing import Any

from .._common.network import NO_ADDRESS
from .._hcl.blocks import Block
from .._hcl.expressions import Expression, Literal
from .._ssh.connection_block import ssh_arguments
from .code import UNKNOWN, Binding, Code, as_bool, as_text, choose, compose, constant, mapping
from .kinds import BOOL, WORD
from .project import ProvisionedResource, Unconvertible
from .scope import Scope
from .text import as_data

SECRET_ARGUMENTS = ("password", "private_key", "bastion_password", "bastion_private_key", "proxy_user_password")

_FILES = ("private_key", "certificate", "bastion_private_key", "bastion_certificate", "cacert")
_OF_SSH = ("agent", "agent_identity", "certificate", "host_key")
_OF_BASTION = ("host", "user", "port", "password", "private_key", "certificate", "host_key")
_INHERITED = ("user", "port", "password", "private_key")
_KNOWN = {
    *("type", "host", "timeout", "script_path", "target_platform", "https", "insecure", "use_ntlm", "cacert"),
    *_INHERITED,
    *_OF_SSH,
    *(f"bastion_{name}" for name in _OF_BASTION),
}


@dataclass
class Connection:
    variables: dict[str, Any]
    timeout: Code | None
    script_path: Code | None


def merged(resource: ProvisionedResource, provisioner: Block) -> dict[str, Expression]:
    """The provisioner's arguments over the resource's. A null gives the default back."""
    blocks = [*resource.block.blocks("connection"), *provisioner.blocks("connection")]
    arguments = {name: value for block in blocks for name, value in block.arguments.items()}
    return {name: value for name, value in arguments.items() if value != Literal(value.span, None)}


def read_connection(scope: Scope, resource: ProvisionedResource, provisioner: Block, *, on_machine: bool) -> Connection:
    arguments = merged(resource, provisioner)
    for name in sorted(arguments.keys() - _KNOWN):
        raise Unconvertible(arguments[name].span, f"the connection argument {name} has no counterpart", quote=name)
    if "host" not in arguments and not on_machine:
        raise Unconvertible(
            provisioner.span, "its connection has no host", quote=f"provisioner {provisioner.labels[0]}"
        )
    given = {name: scope.code(value) for name, value in arguments.items()}
    given = {name: _file(code) if name in _FILES else code for name, code in given.items()}
    winrm = _is(given.get("type"), "winrm")
    windows = choose(winrm, constant(True), _is(given.get("target_platform"), "windows"))
    variables = {} if on_machine and _never(winrm) else {"ansible_connection": _either(winrm, "winrm", "ssh")}
    if "host" in given:
        # With an empty address Ansible would connect to the host's name.
        variables["ansible_host"] = _or(as_text(given["host"]), constant(NO_ADDRESS))
    variables["ansible_user"] = _or(given.get("user"), _either(winrm, "Administrator", "root"))
    if "port" in given or not _never(winrm):
        variables["ansible_port"] = _or(
            given.get("port"), choose(winrm, _switch(given, "https", 5986, 5985), constant(22))
        )
    if "password" in given:
        variables["ansible_password"] = given["password"]
    if not (winrm.fixed and winrm.value):
        variables |= _ssh(scope, given | {"user": variables["ansible_user"]}, resource)
    if not _never(winrm):
        variables |= _winrm(given)
    script_path = given.get("script_path")
    if not _never(windows):
        variables["ansible_shell_type"] = _either(windows, "powershell", "sh")
        # The suffix makes the commands a batch file, as they are in Terraform.
        batch = _either(winrm, "C:/Temp/terraform_%RAND%.cmd", "C:/windows/temp/terraform_%RAND%.cmd")
        script_path = _or(script_path, choose(windows, batch, constant("")))
    data = {name: as_data(code) for name, code in variables.items()}
    return Connection(data, _timeout(given.get("timeout")), script_path)


def _is(code: Code | None, word: str) -> Code:
    """Decided now if it can be, which spares most playbooks the variables of both kinds of connection."""
    if not code or code.value is not UNKNOWN:
        return constant(bool(code and code.value == word))
    return compose("{:f} == {}", code, constant(word), kind=BOOL, binding=Binding.OPERATOR)


def _never(condition: Code) -> bool:
    return condition.fixed and not condition.value


def _either(condition: Code, then: object, otherwise: object) -> Code:
    return choose(condition, constant(then), constant(otherwise))


def _switch(given: dict[str, Code], name: str, then: object, otherwise: object) -> Code:
    return _either(as_bool(_or(given.get(name), constant(False))), then, otherwise)


def _or(code: Code | None, default: Code) -> Code:
    if not code or (code.fixed and not code.value):
        return default
    if code.value is not UNKNOWN and code.value:
        return code
    return compose("{:f} | default({}, true)", code, default, kind=WORD)


def _file(content: Code) -> Code:
    """Terraform takes a key's content, and Ansible its path."""
    return content.file or compose("{:f} | handoff.terraform.private_file", content, kind=WORD)


def _timeout(code: Code | None) -> Code | None:
    """Terraform takes a timeout without a unit for five minutes."""
    if code and code.value is not UNKNOWN and not re.search(r"[smh]\Z", str(code.value)):
        return None
    return code


def _ssh(scope: Scope, given: dict[str, Code], resource: ProvisionedResource) -> dict[str, Code]:
    variables = {"ansible_ssh_private_key_file": given["private_key"]} if "private_key" in given else {}
    checks = given.get("host_key", constant(""))
    variables["ansible_host_key_checking"] = (
        constant(bool(checks.value)) if checks.fixed else compose("{:f} is truthy", checks)
    )
    names = [*_OF_SSH, *((*_INHERITED, *(f"bastion_{n}" for n in _OF_BASTION)) if "bastion_host" in given else ())]
    options = {name: given[name] for name in names if name in given}
    if all(name == "agent" and code.fixed for name, code in options.items()):
        plain = ssh_arguments({name: code.value for name, code in options.items()}, str)
        return variables | {"ansible_ssh_extra_args": constant(plain)}
    written = mapping([(constant(name), code) for name, code in options.items()])
    named = scope.context.define(f"{resource.address}.ssh", written, f"the connection of {resource.address}")
    return variables | {"ansible_ssh_extra_args": compose("{:f} | handoff.terraform.ssh_args", named, kind=WORD)}


def _winrm(given: dict[str, Code]) -> dict[str, Code]:
    return {
        "ansible_winrm_scheme": _switch(given, "https", "https", "http"),
        "ansible_winrm_transport": _switch(given, "use_ntlm", "ntlm", "basic"),
        "ansible_winrm_server_cert_validation": _switch(given, "insecure", "ignore", "validate"),
    } | ({"ansible_winrm_ca_trust_path": given["cacert"]} if "cacert" in given else {})
