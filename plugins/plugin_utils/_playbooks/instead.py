# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a message offers when the shipped playbooks cannot do what is asked."""

from __future__ import annotations

OWN_PLAYBOOK = """\
- hosts: localhost
  roles: [handoff.terraform.plan, handoff.terraform.apply]
- hosts: YOUR_GROUP
  roles: [YOUR_ROLES]
- hosts: localhost
  roles: [handoff.terraform.finish]"""
