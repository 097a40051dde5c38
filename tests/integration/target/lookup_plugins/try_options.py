# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Returns the options that it was given, for test_compat.py."""

from ansible.plugins.lookup import LookupBase

from ansible_collections.handoff.terraform.plugins.plugin_utils._ansible import compat


class LookupModule(LookupBase):
    def __init__(self, *arguments, **named):
        super().__init__(*arguments, **named)
        compat.rename_lookup_option("variables", "renamed")

    def run(self, terms, variables=None, **options):
        return [options]
