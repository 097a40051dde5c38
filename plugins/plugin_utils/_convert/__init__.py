# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Provisioner blocks to a playbook, in three stages: `reading`, `translating` and `writing`.

It starts in conversion.py, and imports no Ansible. What the playbook needs when it runs is in `_provisioning`.
"""
