# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Small pure pieces that every layer uses: errors, text, durations, network addresses and markers."""
