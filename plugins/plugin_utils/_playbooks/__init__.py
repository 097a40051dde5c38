# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What makes the shipped playbooks behave as a user's own would, and what they refuse. No Ansible."""
