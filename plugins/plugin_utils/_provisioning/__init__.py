# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What a converted playbook needs while it runs: its hosts, its records and its variables. It imports no Ansible."""
