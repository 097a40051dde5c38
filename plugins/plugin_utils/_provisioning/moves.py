# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`moved` blocks. A playbook names its resources, so after a rename it would find no instances and run nothing."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from .._common.errors import HandoffError
from .._configuration import moves as moved_blocks
from .._configuration.modules import Module
from .._inventory.instances import block_address, group_of
from .._state.model import State


class Move(NamedTuple):
    """The rename of a resource block or a module block. The addresses have no keys."""

    old: str
    new: str
    where: str

    def __str__(self) -> str:
        return f"{self.where}: {self.old} to {self.new}"

    def applied_to(self, block: str) -> str | None:
        return self.new + block.removeprefix(self.old) if f"{block}.".startswith(f"{self.old}.") else None

    def undone_for(self, block: str) -> str | None:
        return self._replace(old=self.new, new=self.old).applied_to(block)


def read_moves(root: Module) -> list[Move]:
    """Return the project's moves, except those that only change keys."""
    moves = []
    for move in moved_blocks.read_moves(root):
        old, new = (".".join([*move.module, *(part.name for part in side)]) for side in (move.old, move.new))
        if old != new:
            moves.append(Move(old, new, move.where))
    return moves


def check_not_renamed(blocks: Sequence[str], root: Module) -> None:
    """Refuse resources that a `moved` block has given another name."""
    for move in read_moves(root):
        for block in blocks:
            if (new := move.applied_to(block)) and not is_declared(root, block):
                raise HandoffError(
                    f"{move.where} renames {block} to {new}, so its steps would be skipped. In the playbook, the "
                    f"inventory, handoff_deprovision and the names of its files of tasks, write {new} and "
                    f"{group_of(new)}. Leave each `once` as it is."
                )


def check_names(blocks: Sequence[str], root: Module, state: State) -> None:
    """Refuse resources that the project no longer has, and those whose instances the state has under an old name."""
    check_not_renamed(blocks, root)
    if missing := [block for block in blocks if not is_declared(root, block)]:
        raise HandoffError(
            f"The project has no resource {missing[0]}, so its steps would be skipped. Put it back, or take it out "
            "of the playbook and the inventory."
        )
    moves = read_moves(root)
    stored = {block_address(resource.address) for resource in state.resources if resource.managed} if moves else set()
    for block in blocks:
        for move in moves:
            if (old := move.undone_for(block)) in stored and old and not is_declared(root, old):
                raise HandoffError(f"The state still has {block} as {old}. Apply the move at {move.where} first.")


def is_declared(module: Module, block: str) -> bool:
    *path, kind, name = block.split(".")
    for call in path[1::2]:
        if not (child := module.child(call)):
            return call in module.calls  # A module that is not downloaded cannot be asked.
        module = child
    return bool(module.files.blocks("resource", kind, name))
