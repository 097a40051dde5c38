# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Finds the machines of a `State`, with one table for each resource type. It does no I/O and imports no Ansible."""
