# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The count that an ECS service should keep, for the lookup, the command and deployments alike. No Ansible."""
