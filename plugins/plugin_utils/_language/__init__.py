# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's values and functions, for the converter and for the playbooks that it writes. No Ansible."""
