# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Print the count that an ECS service should keep, as the result of a Terraform `external` data source.

The query on stdin holds `service` and any options of the handoff.terraform.ecs_desired_count lookup. Flags win over it.
"""

from __future__ import annotations

import argparse
import json
import sys
from pathlib import Path

from .._common.errors import HandoffError
from .._desired_count.counts import desired_counts
from .._desired_count.options import SPEC, read_options
from ._query import parse_query, read_query

# Keys have no flags, because other users of the machine can read a command line.
FLAGS = {
    "service": "a name, an ARN, or an address such as aws_ecs_service.api",
    "cluster": "the cluster's name or ARN",
    "minimum": "raise the count to this",
    "maximum": "cut the count to this",
    "default": "the count of a service that is not deployed; else the minimum",
    "must_exist": "fail if the service is not deployed",
    "autoscaling_bounds": "also stay within the registered scalable target",
    "region": "the AWS region",
    "profile": "the AWS profile",
    "endpoint_url": "a URL to call in place of AWS",
    "assume_role_arn": "a role to assume first",
    "assume_role_external_id": "the external ID that the role asks for",
    "project_path": "the Terraform folder; by default the current one",
    "state_file": "a state file",
    "workspace": "the workspace of the state",
    "missing_state": "error or empty, for an address before the first apply",
}


class _Stderr:
    def warning(self, msg: str, /) -> None:
        print(msg, file=sys.stderr)

    def vvv(self, msg: str, /) -> None:
        """The result says as much."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("term", nargs="?", metavar="SERVICE", help="the same as --service")
    for name, summary in FLAGS.items():
        action = "store_true" if SPEC.get(name, {}).get("type") == "bool" else "store"
        parser.add_argument(f"--{name.replace('_', '-')}", action=action, default=None, help=summary)


def run(options: argparse.Namespace) -> int:
    options.service = options.service or options.term
    flags = {name: value for name in FLAGS if (value := getattr(options, name)) is not None}
    # A script that gives flags may leave stdin open and never write to it.
    given = parse_query(read_query(wait=2 if options.service else None)) | flags
    service = given.pop("service", None)
    checked = read_options(given)
    if not service:
        raise HandoffError("No service is named. Put `service` in the query, or give --service.")
    (count,) = desired_counts([service], checked, Path.cwd(), _Stderr())
    print(json.dumps({name: "" if value is None else str(value) for name, value in count._asdict().items()}))
    return 0
