# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a cloud's API needs to find a machine."""

from __future__ import annotations

import re

from .find import Machine
from .table import first_text

_EC2_TYPES = ("aws_instance", "aws_spot_instance_request", "aws_autoscaling_group")
# A zone is its region and a suffix, as in eu-west-1a and us-west-2-lax-1a.
_REGION_OF_ZONE = r"([a-z]+(?:-[a-z]+)+-\d+)"
_REGION_OF_ARN = r"arn:[^:]*:[^:]*:([^:]+)"


def location(machine: Machine, cloud: str) -> dict[str, str] | None:
    """Return the facts that `aws` or `google` finds a machine by, or None if it is not of that cloud.

    A fact that the state lacks is empty.
    """
    kind, attributes = machine.resource.type, machine.resource.attributes
    if cloud == "aws" and kind in _EC2_TYPES:
        region = first_text(attributes, "region") or _part(_REGION_OF_ARN, first_text(attributes, "arn"))
        # Until a spot request is fulfilled, the only id is that of the request.
        instance = "" if machine.id.startswith("sir-") else machine.id
        return {"id": instance, "region": region or _part(_REGION_OF_ZONE, machine.zone)}
    if cloud == "google" and kind.startswith("google_compute_instance"):
        link = first_text(attributes, ["self_link", "id"])
        return {
            "name": machine.provider_name,
            "zone": machine.zone.rpartition("/")[2] or _part(r"zones/([^/]+)", link),
            "project": first_text(attributes, "project") or _part(r"projects/([^/]+)", link),
        }
    return None


def _part(pattern: str, text: str) -> str:
    match = re.search(pattern, text)
    return match[1] if match else ""
