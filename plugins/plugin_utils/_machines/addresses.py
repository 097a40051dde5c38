# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Decides which of the addresses that a state records for a machine are its own, and which of each kind is best."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from typing import NamedTuple

from .._state.model import Resource
from .candidates import Candidate
from .facts import forwarded_ports
from .guest import is_gateway
from .joins import Findings, Report

# A thousand clones with one address must not give a million names.
_MOST_NAMED = 10


class Address(NamedTuple):
    """An address of a machine, and the resource that records it."""

    value: str
    given_by: Resource


class Choice(NamedTuple):
    """The addresses of one machine."""

    best: dict[str, Address]
    current: set[str]
    stale: set[str]
    shared: dict[str, list[str]]
    """For each best address that may lead to another machine, the resource addresses of those other machines."""


def choose_addresses(candidates: list[Candidate], every_finding: list[Findings]) -> list[Choice]:
    """Return the addresses of each candidate, given what the state says about each."""
    book = _AddressBook(every_finding)
    choices = [
        book.choose(findings, asks_guest=candidate.table.asks_guest)
        for candidate, findings in zip(candidates, every_finding, strict=True)
    ]
    holders = defaultdict(list)
    # One address leads to different machines at different ports.
    ports = [forwarded_ports(candidate.resource.attributes, candidate.table) for candidate in candidates]
    for candidate, choice, port in zip(candidates, choices, ports, strict=True):
        for address in choice.current:
            holders[address, port.get(address)].append(candidate)
    for candidate, choice, port in zip(candidates, choices, ports, strict=True):
        for kind, (address, _) in choice.best.items():
            may_float = kind == "public_ip" or (candidate.table.asks_guest and kind != "private_dns")
            if may_float and len(sharing := holders[address, port.get(address)]) > 1:
                others = [other for other in sharing[:_MOST_NAMED] if other is not candidate]
                choice.shared[address] = [other.resource.address for other in others]
    return choices


class _AddressBook:
    """Knows every machine's addresses, because only a comparison shows that one has moved or is shared."""

    def __init__(self, machines: list[Findings]) -> None:
        self._holders: Counter[str] = Counter()
        self._claims: dict[str, list[float]] = defaultdict(list)
        for findings in machines:
            lists = (addresses for report in findings.reports for addresses in report.addresses.values())
            self._holders.update({address for addresses in lists for address in addresses})
            for address, rank in _claims(findings).items():
                self._claims[address].append(rank)

    def choose(self, findings: Findings, *, asks_guest: bool) -> Choice:
        """Return the best address of each kind, all current ones, and the stale ones."""
        best: dict[str, Address] = {}
        current: set[str] = set()
        stale: set[str] = set()
        claims = _claims(findings)
        for report in findings.reports:
            public = _public_ip(report)
            rivals = self._claims[public] if public else []
            has_moved = bool(rivals) and min(rivals) < claims[public]
            is_replaced = "public_ip" in best and public not in ("", best["public_ip"].value)
            is_stale = has_moved or (report.rank == 0 and (is_replaced or findings.released))
            # An address that is added to several machines at once leads to any one of them.
            floats = report.rank > 0 and rivals.count(report.rank) > 1
            for kind, addresses in report.addresses.items():
                # A public DNS name is as old as the address beside it.
                is_public = kind.startswith("public")
                if is_stale and is_public:
                    stale.update(addresses)
                    continue
                current.update(addresses)
                if kind in best or (is_public and (floats or is_replaced)):
                    continue
                # Machines in separate cloud networks may rightly have the same private address.
                value = self._least_shared(addresses) if asks_guest or is_public else addresses[0]
                best[kind] = Address(value, report.resource)
        return Choice(best, current, stale - current, {})

    def _least_shared(self, addresses: list[str]) -> str:
        """Return the best address that no other machine has. Each node of a cluster has a bridge of its own too."""
        own = (address for address in addresses if self._holders[address] == 1 and not is_gateway(address))
        return addresses[0] if self._holders[addresses[0]] == 1 else next(own, addresses[0])


def _claims(findings: Findings) -> dict[str, float]:
    """Return the best rank at which a machine has each public address. Its own record is the oldest, so it is last."""
    claims: dict[str, float] = {}
    for report in findings.reports:
        if address := _public_ip(report):
            claims[address] = min(report.rank or math.inf, claims.get(address, math.inf))
    return claims


def _public_ip(report: Report) -> str:
    return report.addresses["public_ip"][0] if "public_ip" in report.addresses else ""
