# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What the roles `plan`, `replace`, `apply` and `finish` do. Start reading at `deployment.py`."""
