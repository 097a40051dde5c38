# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""How far apart two names are, for telling a slip of the finger from another name."""

from __future__ import annotations


def edit_distance(first: str, second: str) -> int:
    """Count the characters that must be added, dropped, changed or swapped with a neighbour to make the names equal."""
    rows = [list(range(len(second) + 1))]
    for row, character in enumerate(first, 1):
        costs = [row]
        for column, other in enumerate(second, 1):
            cost = min(costs[-1] + 1, rows[-1][column] + 1, rows[-1][column - 1] + int(character != other))
            if row > 1 and column > 1 and character == second[column - 2] and other == first[row - 2]:
                cost = min(cost, rows[-2][column - 2] + 1)
            costs.append(cost)
        rows.append(costs)
    return rows[-1][-1]


def is_misspelling(word: str, meant: str) -> bool:
    """Tell whether a word is another one with a slip in it. The longer the word, the more may have slipped."""
    if abs(len(word) - len(meant)) > 2:
        return False
    distance = edit_distance(word, meant)
    if len(meant) >= 10:
        return distance <= 2
    if len(meant) >= 6:
        return distance <= 1
    # A new letter in a short word mostly makes another word: `stage` and `state`, `block` and `lock`.
    return distance <= 1 and set(word) <= set(meant) and (len(word) != len(meant) or sorted(word) == sorted(meant))
