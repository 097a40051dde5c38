# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `handoff-terraform` command. Terraform starts it on every plan, so only the chosen subcommand is imported."""

from __future__ import annotations

import argparse
import importlib
import sys
from typing import Any

from .._common.errors import HandoffError

PROGRAM = "handoff-terraform"
COMMANDS = {
    "convert": "turn a folder's provisioner blocks into a playbook",
    "ecs-desired-count": "print the count that an ECS service should keep, for an external data source",
    "explain": "say where a host's name, address and login come from",
    "external": "run any command as an external data source",
    "forget": "settle a machine that you have dealt with by hand",
    "ssh": "log in to a host as Ansible would",
    "status": "say who is deploying, and which machines are unfinished",
}


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: Any, **__: Any) -> None:
        from ._installed import version

        print(PROGRAM, version())
        parser.exit()


def main() -> int:
    arguments = sys.argv[1:]
    parser = argparse.ArgumentParser(
        prog=PROGRAM, description="The parts of handoff.terraform that run outside a play."
    )
    parser.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        subparser = commands.add_parser(name, help=summary)
        if arguments[:1] == [name]:
            command = importlib.import_module(f".{name.replace('-', '_')}", __package__)
            subparser.description = command.__doc__
            command.add_arguments(subparser)
            if subparser.get_default("remote_command") is not None and "--" in arguments:
                # argparse cannot take words that follow the flags, and would drop a second `--` among them.
                end = arguments.index("--")
                subparser.set_defaults(remote_command=arguments[end + 1 :])
                arguments = arguments[:end]
    options = parser.parse_args(arguments)
    try:
        status: int = command.run(options)
    except HandoffError as error:
        print(f"{PROGRAM}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return status
