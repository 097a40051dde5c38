# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What file, remote_exec, local_exec and wait_for_machine do on a machine, through its shell alone."""
