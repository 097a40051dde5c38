# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Turn the provisioner blocks of a Terraform folder into a playbook. No .tf file is changed.

The exit status is 0 if nothing is left to do by hand, 3 if something is, and 1 after an error.
"""

from __future__ import annotations

import argparse
import signal
from pathlib import Path

from .._convert.conversion import convert

INCOMPLETE = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="the folder in which you run Terraform")
    parser.add_argument("--output", type=Path, metavar="DIR", help="where to write; by default FOLDER")
    parser.add_argument(
        "--var-file",
        type=Path,
        metavar="FILE",
        action="append",
        default=[],
        help="values, as for Terraform's -var-file",
    )
    parser.add_argument(
        "--exclude",
        metavar="ADDRESS",
        action="append",
        default=[],
        help="a resource or a module whose provisioners stay in Terraform",
    )
    parser.add_argument("--force", action="store_true", help="overwrite files that exist")


def run(options: argparse.Namespace) -> int:
    conversion = convert(options.folder, options.output or options.folder, options.var_file, options.exclude)
    conversion.write(force=options.force)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # `convert | head` ends quietly.
    print(conversion.summary)
    return INCOMPLETE if conversion.problems else 0
