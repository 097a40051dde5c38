# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Everything that knows Ansible's classes, templating, private interfaces and differences between versions."""
