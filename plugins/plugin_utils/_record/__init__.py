# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What must outlive a run, kept beside the state: the record, and the lease that lets one deployment work at a time."""
