# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the name of an image tells about the login."""

from __future__ import annotations

import re
from collections.abc import Mapping

CLOUD_IMAGE_USERS = {
    "coreos|flatcar": "core",
    "ubuntu|(bionic|focal|jammy|noble)-(server|minimal)": "ubuntu",
    "debian": "debian",
    "fedora": "fedora",
    "rocky": "rocky",
    "alma": "almalinux",
    "rhel|centos.stream.(genericcloud.)?(9|1)": "cloud-user",
    "centos.(linux.)?7": "centos",
    "cirros": "cirros",
    "alpine": "alpine",
    "arch.?linux": "arch",
}
"""The users of the images that the distributions publish themselves, by a pattern for the image's name."""


def image_user(name: str, users: Mapping[str, str]) -> str | None:
    """Return the user of the first pattern that starts a word of the name, or None if there is none."""
    return next((user for pattern, user in users.items() if _mentions(name, pattern)), None)


def is_windows_image(name: str) -> bool:
    return _mentions(name, r"windows|win[_-]?\d")


def _mentions(name: str, pattern: str) -> bool:
    return bool(re.search(f"(?<![a-z])(?:{pattern})", name.lower()))
