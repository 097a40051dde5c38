# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""One module for each subcommand: its docstring is the help, and it has `add_arguments(parser)` and `run(options)`."""
