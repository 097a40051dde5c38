# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's language: its types, values, functions and evaluator. Nothing here reads a file or knows Ansible."""
