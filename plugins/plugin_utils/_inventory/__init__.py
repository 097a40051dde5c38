# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`Machine` to host: names, groups and variables. Every run of Ansible loads this, so rare parts load on use."""
