# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One store for each kind of place. Each is named after the backend whose login it borrows."""
