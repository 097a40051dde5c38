# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Functions on IP networks."""

from __future__ import annotations

import ipaddress
import re
from fractions import Fraction

from ..errors import Invalid
from ..numbers import whole
from ..types import NUMBER, STRING
from ..values import List
from .function import Function

Network = ipaddress.IPv4Network | ipaddress.IPv6Network


def _network(prefix: str) -> Network:
    # Terraform reads 010 as ten, where Python refuses it.
    prefix = prefix if ":" in prefix else re.sub(r"\b0+(?=[0-9])", "", prefix)
    try:
        if re.fullmatch(r"[0-9a-fA-F:.]+/[0-9]+", prefix):
            return ipaddress.ip_network(prefix, strict=False)
    except ValueError:
        pass
    raise Invalid("A network must be written in CIDR notation, such as 10.0.0.0/16.")


def _host(prefix: str, number: Fraction) -> str:
    network = _network(prefix)
    if not -network.num_addresses <= whole(number) < network.num_addresses:
        raise Invalid("The network has no host of this number.")
    return str(network[whole(number)])


def _netmask(prefix: str) -> str:
    network = _network(prefix)
    if network.version != 4:
        raise Invalid("Only an IPv4 network has a netmask.")
    return str(network.netmask)


def _subnet_of(network: Network, bits: int, number: int) -> str:
    length = network.prefixlen + bits
    if bits < 0 or length > network.max_prefixlen:
        raise Invalid("The address has no room for a prefix of this length.")
    if not 0 <= number < 1 << bits:
        raise Invalid("The network has no room for this subnet.")
    return f"{network[number << (network.max_prefixlen - length)]}/{length}"


def _subnet(prefix: str, bits: Fraction, number: Fraction) -> str:
    return _subnet_of(_network(prefix), whole(bits), whole(number))


def _subnets(prefix: str, *widths: Fraction) -> List:
    network, offset, subnets = _network(prefix), 0, []
    for bits in map(whole, widths):
        if not 1 <= bits <= min(32, network.max_prefixlen - network.prefixlen):
            raise Invalid("Each subnet must add from 1 to 32 bits, for which the address has room.")
        size = network.num_addresses >> bits
        number = (offset + size - 1) // size
        subnets.append(_subnet_of(network, bits, number))
        offset = (number + 1) * size
    return List(subnets, STRING)


def _contains(prefix: str, inner: str) -> bool:
    network = _network(prefix)
    other = _network(inner) if "/" in inner else ipaddress.ip_network(inner)
    if network.version != other.version:
        raise Invalid("An IPv4 address cannot be compared with an IPv6 address.")
    return other[0] in network and other[-1] in network


FUNCTIONS = {
    "cidrcontains": Function(_contains, [STRING, STRING]),
    "cidrhost": Function(_host, [STRING, NUMBER]),
    "cidrnetmask": Function(_netmask, [STRING]),
    "cidrsubnet": Function(_subnet, [STRING, NUMBER, NUMBER]),
    "cidrsubnets": Function(_subnets, [STRING], NUMBER),
}
