# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What every module needs, and the meaning of its attributes. A module adds `support`, and `details` if need be."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options: {}
requirements:
  - Python 3.11 or later, on the controller
attributes:
  check_mode:
    description: Can run in check mode, and says what it would change without changing it.
  diff_mode:
    description: In diff mode, shows what has changed or would change.
  idempotent:
    description: Run twice with the same arguments, it changes nothing the second time.
"""
