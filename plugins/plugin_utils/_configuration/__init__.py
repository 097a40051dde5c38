# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""A project's files on the controller. `_hcl` parses them and `_language` evaluates them, and neither reads a file."""
