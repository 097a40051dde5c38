# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's configuration language, native and JSON, as blocks and expressions. It evaluates nothing."""
