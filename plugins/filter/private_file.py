# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `private_file` filter."""

from __future__ import annotations

DOCUMENTATION = r"""
name: private_file
short_description: Put text in a private file for the length of the run
version_added: 1.0.0
author: The handoff.terraform maintainers (!UNKNOWN)
description:
  - Terraform takes keys and certificates as text, where OpenSSH wants files. This filter writes the text, with a final
    newline, to a file on the controller that only the user can read. Ansible removes the file when it exits.
  - A PEM text gets LF line ends, which OpenSSH needs.
options:
  _input:
    description: The text.
    type: str
    required: true
"""

EXAMPLES = r"""
ansible_ssh_private_key_file: "{{ lookup('handoff.terraform.output', 'ssh_key') | handoff.terraform.private_file }}"
"""

RETURN = r"""
_value:
  description: The file's path. For null or empty text there is no file, and the path is empty.
  type: str
"""

import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..plugin_utils._ansible import compat
from ..plugin_utils._ansible.secret_folder import make_secret_folder


def private_file(text: str | None) -> str:
    if not text:
        return ""
    if text.startswith("-----BEGIN "):
        text = text.replace("\r\n", "\n")  # Terraform takes a key with CRLF, and OpenSSH does not.
    content = f"{text.rstrip()}\n".encode()
    folder = make_secret_folder(compat.run_folder() / "handoff-files")
    # Several workers may write the same file, so it gets its name only when it is whole.
    with tempfile.NamedTemporaryFile(dir=folder, delete=False) as file:
        file.write(content)
    return str(Path(file.name).replace(folder / hashlib.sha256(content).hexdigest()))


class FilterModule:
    def filters(self) -> dict[str, Callable[..., Any]]:
        return {"private_file": private_file}
