# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`State` to `Machine`: one table per cloud, and joins. No Ansible and no I/O."""
