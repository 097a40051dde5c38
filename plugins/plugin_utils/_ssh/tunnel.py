# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The route through a cloud's own tunnel: a `ProxyCommand` that runs the vendor's program."""

from __future__ import annotations

import shlex
import shutil
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .._common.errors import HandoffError
from .arguments import literal


class Tunnel(NamedTuple):
    """One vendor's way to a machine's port."""

    cloud: str
    command: str
    """Each `{field}` is a fact about the machine, and ssh fills in the port for `%p`."""
    programs: Mapping[str, str]
    """The programs that it needs on the controller, each with what to install."""


TUNNELS = {
    "ssm": Tunnel(
        "aws",
        "aws ssm start-session --target {id} --document-name AWS-StartSSHSession --parameters portNumber=%p"
        " --region {region}",
        {"aws": "the AWS CLI", "session-manager-plugin": "the Session Manager plugin for the AWS CLI"},
    ),
    "instance_connect": Tunnel(
        "aws",
        "aws ec2-instance-connect open-tunnel --instance-id {id} --remote-port %p --region {region}",
        {"aws": "version 2.12 or later of the AWS CLI"},
    ),
    "iap": Tunnel(
        "google",
        # A question from gcloud would be answered with what ssh sends, so it must be quiet.
        "gcloud compute start-iap-tunnel {name} %p --listen-on-stdin --project={project} --zone={zone} --quiet"
        " --verbosity=warning",
        {"gcloud": "the Google Cloud CLI"},
    ),
}


def check_programs(kind: str) -> None:
    """Refuse a tunnel whose programs are missing. ssh would only say that the connection was closed."""
    if missing := {program: source for program, source in TUNNELS[kind].programs.items() if not shutil.which(program)}:
        raise HandoffError(
            f"`tunnel: {kind}` runs {' and '.join(missing)}, which the controller's PATH lacks. "
            f"Install {' and '.join(missing.values())}."
        )


def is_plain_argument(text: str) -> bool:
    """Tell whether a vendor's program takes the text as it is, and not for an option, a file to read or a URL."""
    return text.isprintable() and not text.startswith("-") and "://" not in text


def proxy_option(kind: str, target: Mapping[str, str], before: Sequence[str] = (), after: Sequence[str] = ()) -> str:
    """Return the option of ssh that takes the tunnel. `before` and `after` are more words of the command."""
    command = TUNNELS[kind].command.format_map({field: _quoted(value) for field, value in target.items()})
    return "ProxyCommand=" + " ".join([*map(_quoted, before), command, *map(_quoted, after)])


def _quoted(word: str) -> str:
    return literal(shlex.quote(word))
