# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Works out from a state how to log in to its machines. Only `login: auto` imports it."""
