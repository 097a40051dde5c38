# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the lookups that read state have beside the options of a source."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  source:
    description:
      - The name of one of the inventory's sources, as in C(tf_source). Its state is read with the inventory's options.
      - The default is the state that the current host came from, else the inventory's only source.
      - If the source has several workspaces, the current host's is taken.
    type: str
notes:
  - With O(project_path), O(state_file) or a backend option, the inventory plays no part. O(workspace), O(passphrase)
    and the other options of a source change only that one setting of the inventory's.
  - Without any of these options or O(source), a Terraform project in the playbook's folder is read if the inventory
    does not read it.
"""
