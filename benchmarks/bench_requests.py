# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The share of requests that the example shop loses while its machines are replaced."""

from benchmarks.measure import Ratio
from support.lost_requests import PLAIN, Trials
from support.tutorial import shop_with_lab


def measure(folder, options):
    for machines in [1] if options.quick else [1, 3]:
        with shop_with_lab(folder / str(machines)) as shop:
            counts = Trials(shop, machines).run_all()
        for title, (failed, sent) in counts.items():
            yield Ratio(f"{machines} in service: {title}", failed, sent, None if title == PLAIN else 0, "req")
