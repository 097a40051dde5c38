# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `tunnel` option: which hosts take the tunnel, and who opens it."""

from __future__ import annotations

import os
import shlex
from collections.abc import Mapping
from typing import Any, NamedTuple

from .._common.errors import HandoffError, listing
from .._common.log import Log
from .._machines.find import Machine
from .._machines.locations import location
from .._sources.arguments import Arguments
from .._sources.source import Source
from .._ssh.arguments import flags
from .._ssh.tunnel import TUNNELS, check_programs, is_plain_argument, proxy_option
from .hidden import in_clear, with_arguments
from .model import Host

_FILES_OF_PROFILES = {"shared_config_file": "AWS_CONFIG_FILE", "shared_credentials_file": "AWS_SHARED_CREDENTIALS_FILE"}


class _Caller(NamedTuple):
    """The words before and after the vendor's command that choose its credentials."""

    before: list[str]
    after: list[str]
    description: str


class Tunnels:
    """Notes where each machine is while its state is at hand, and later gives the hosts their routes."""

    def __init__(self, option: Mapping[str, Any]) -> None:
        self._kind, self._profile = option["type"], option["profile"]
        self._cloud = TUNNELS[self._kind].cloud
        if self._profile and self._cloud != "aws":
            raise HandoffError(f"tunnel.profile names a profile of AWS, which {self._kind} cannot use. Remove it.")
        check_programs(self._kind)
        self._locations: dict[object, dict[str, str] | None] = {}
        self._callers: dict[Source, _Caller] = {}

    def add(self, source: Source, pairs: list[tuple[Host, Machine]]) -> None:
        self._locations |= {host.machine: location(machine, self._cloud) for host, machine in pairs}
        is_aws = self._cloud == "aws"
        self._callers[source] = _aws_caller(source, self._profile) if is_aws else _Caller([], [], "gcloud's account")

    def route(self, hosts: list[Host], usual_arguments: str, log: Log) -> list[Host]:
        """Send the hosts that are not reached at a public address through the tunnel, and return those that take it."""
        routed, failures = [], []
        for host in hosts:
            target = self._locations.get(host.machine)
            if target is None:
                host.notes.append(f"passed over: the tunnel {self._kind}, which does not lead to this type of host")
            elif host.variables["ansible_host"] in host.public_addresses:
                host.notes.append(f"passed over: the tunnel {self._kind}, since its address is public")
            elif obstacle := _obstacle(host, target):
                host.notes.append(f"passed over: the tunnel {self._kind}, since {obstacle}")
                failures.append(f"{host.name} ({obstacle})")
            else:
                self._send_through(host, target, usual_arguments)
                routed.append(host)
        if failures:
            log.warning(f"These hosts cannot take the tunnel, and are tried without it: {listing(failures)}.")
        elif hosts and not routed:
            log.warning(
                f"No host takes the tunnel: {self._kind} is for {'EC2' if self._cloud == 'aws' else 'Compute Engine'} "
                "instances that are not reached at a public address. For those that are, set `connect_via: private_ip`."
            )
        return routed

    def _send_through(self, host: Host, target: dict[str, str], usual_arguments: str) -> None:
        if wrong := [field for field, value in target.items() if not is_plain_argument(value)]:
            raise HandoffError(
                f"The {wrong[0]} of {host} is {target[wrong[0]]!r}, which no cloud gives a machine, so the tunnel "
                "cannot be given it. Refresh the state."
            )
        if not host.has_address:
            host.infer("ansible_host", target.get("id") or target["name"], "the tunnel, which needs no address")
        caller = self._callers[host.source]
        ours = shlex.join(flags([proxy_option(self._kind, target, caller.before, caller.after)]))
        theirs = host.variables.get("ansible_ssh_common_args", usual_arguments)
        host.assign(
            {"tf_tunnel": self._kind, "ansible_ssh_common_args": with_arguments(ours, theirs)},
            f"the tunnel {self._kind} to {', '.join(target.values())}, with {caller.description}",
        )


def _obstacle(host: Host, target: Mapping[str, str]) -> str:
    """Return why a machine of the tunnel's cloud cannot take it, or empty text."""
    if lacking := [field for field, value in target.items() if not value]:
        return f"the state lacks its {lacking[0]}"
    if str(in_clear(host.variables.get("ansible_connection"))).endswith(("winrm", "psrp")):
        return "it is not reached over SSH"
    return ""


def _aws_caller(source: Source, profile: str | None) -> _Caller:
    """Choose the option's profile, else that which read the state, else the credentials that the environment gives."""
    if profile:
        return _Caller([], ["--profile", profile], f"the profile {profile}")
    settings = source.backend.settings if source.backend else None
    if profile is None and settings and settings.type == "s3":
        arguments = Arguments(settings.arguments, settings.folder)
        if profile := arguments.text("profile"):
            files = [
                f"{variable}={arguments.locate(path)}"
                for name, variable in _FILES_OF_PROFILES.items()
                for path in (arguments.texts(f"{name}s") or arguments.texts(name))[:1]
            ]
            return _Caller(["env", *files] if files else [], ["--profile", profile], f"the backend's profile {profile}")
    # The CLI prefers AWS_DEFAULT_PROFILE, unlike Terraform and the inventory.
    has_both = os.environ.get("AWS_PROFILE") and "AWS_DEFAULT_PROFILE" in os.environ
    return _Caller(["env", "-u", "AWS_DEFAULT_PROFILE"] if has_both else [], [], "the environment's credentials")
