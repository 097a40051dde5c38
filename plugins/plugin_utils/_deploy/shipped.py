# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Which machines the playbook `deploy` launches, and its rolling plays for a playbook that only plans."""

from __future__ import annotations

from collections.abc import Mapping

from .._machines.traffic import TRAFFIC
from .changes import ChangeKind
from .deployment import Deployment
from .life import Way
from .observation import Key
from .roster import ADDED, LAUNCHED, REPLACING, UPDATING
from .run import Play, Run
from .settings import Settings
from .stack import Stack


def choose_machines(deployment: Deployment, run: Run) -> dict[str, set[Key]]:
    """Return the machines of the two groups that the playbook launches."""
    groups: dict[str, set[Key]] = {ADDED: set(), LAUNCHED: set()}
    if deployment.settings.destroy:
        return groups
    hosts = deployment.hosts(run.records)
    something_goes = any(host.is_doomed or host.is_sick for host in hosts)
    for stack in deployment.stacks:
        rollable = {
            one for host in hosts if host.stack.label == stack.label and host.can_roll for one in host.addresses
        }
        launched = _launched(stack, rollable, has_serial=bool(deployment.settings.serial))
        groups[LAUNCHED] |= {(stack.label, address) for address in launched}
        groups[ADDED] |= {(stack.label, address) for address in _added(stack, something_goes=something_goes)}
    return groups


def plays(settings: Settings, groups: Mapping[str, list[str]]) -> list[Play]:
    """Return what `playbooks/plays/add.yml` and `roll.yml` will be."""
    launching, launched = frozenset({"launch"}), set(groups[LAUNCHED])
    found = [
        Play(0, "deploy", frozenset({ADDED}), launching, hosts=groups[ADDED]),
        Play(1, "deploy", frozenset({LAUNCHED}), launching, serial=settings.serial, hosts=groups[LAUNCHED]),
    ]
    if settings.serial and not settings.destroy:
        names = [REPLACING, UPDATING] if settings.roll_updates else [REPLACING]
        hosts = [host for host in dict.fromkeys(one for name in names for one in groups[name]) if host not in launched]
        found.append(Play(2, "deploy", frozenset(names), frozenset({"replace"}), serial=settings.serial, hosts=hosts))
    return found


def _launched(stack: Stack, rollable: set[str], *, has_serial: bool) -> set[str]:
    """Return the machines that are create_before_destroy, where nothing keeps old and new from living side by side."""
    launched = {
        one for one in rollable & stack.ownership.machines & stack.pending.keys() if stack.pending[one].creates_first
    }
    if launched:
        stack.read_files()
    launched = {address for address in launched if not any(stack.launching.obstacles(address))}
    # They come before the machines that are replaced, so they must need none of those.
    while blocked := {one for one in launched if not launched.issuperset(stack.needs.replacements(one))}:
        launched -= blocked
    for address, life in stack.journal.ledger.lives.items():
        is_ours = life.way in (Way.LAUNCH, Way.CREATE) or not has_serial
        is_replaced = address in stack.pending and stack.pending[address].ends_object
        if address in rollable and life.is_sick and (life.parts.aside or (is_ours and not is_replaced)):
            launched.add(address)
    return launched


def _added(stack: Stack, *, something_goes: bool) -> set[str]:
    """Return the new machines that come first. If no machine goes and no traffic waits, the apply will do."""
    machines = stack.ownership.machines
    changes = [change for change in stack.pending.values() if change.address in machines]
    new = {change.address for change in changes if change.kind is ChangeKind.CREATE}
    may_hold = any(one.type in TRAFFIC or stack.holding.waits_for_held(one) for one in stack.pending.values())
    was_begun = any(stack.journal.ledger.life(address).in_batch for address in new)
    if not new or not (something_goes or may_hold or was_begun):
        return set()
    stack.read_files()
    if not (something_goes or was_begun or any(stack.holding.held(one, beside_old=False) for one in new)):
        return set()
    leaving = [change for change in changes if change.ends_object]
    free = {one for one in new if not stack.needs.replacements(one)}
    free = {one for one in free if not any(stack.launching.creation_obstacles(one, leaving))}
    while blocked := {one for one in free if not free.issuperset(stack.needs.of(one, ChangeKind.CREATE))}:
        free -= blocked
    return free
