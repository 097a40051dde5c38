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

_MAPPED = ipaddress.IPv6Network("::ffff:0:0/96")
"""The IPv6 spelling of IPv4 addresses. Terraform counts in it with 128 bits, and prints the result as IPv4."""


def _network(prefix: str) -> Network:
    # Terraform reads 010 as ten, where Python refuses it.
    prefix = re.sub(r"\b0+(?=[0-9a-fA-F])", "", prefix)
    try:
        if re.fullmatch(r"[0-9a-fA-F:.]+/[0-9]+", prefix):
            return ipaddress.ip_network(prefix, strict=False)
    except ValueError:
        pass
    raise Invalid("A network must be written in CIDR notation, such as 10.0.0.0/16.")


def _is_mapped(network: Network) -> bool:
    return network.network_address in _MAPPED


def _unmapped(network: Network) -> Network:
    if not _is_mapped(network):
        return network
    return ipaddress.IPv4Network((int(network[0]) - int(_MAPPED[0]), network.prefixlen - _MAPPED.prefixlen))


def _host(prefix: str, number: Fraction) -> str:
    network = _network(prefix)
    if not -network.num_addresses <= whole(number) < network.num_addresses:
        raise Invalid("The network has no host of this number.")
    host = network[whole(number)]
    if _is_mapped(network):
        # Terraform puts the number into the first 32 bits of the address here, and not into the last.
        host = ipaddress.IPv6Address(int(network[0]) | (int(host) - int(network[0])) << _MAPPED.prefixlen)
    return str(_unmapped(ipaddress.ip_network(host))[0])


def _netmask(prefix: str) -> str:
    network = _network(prefix)
    if _unmapped(network).version != 4:
        raise Invalid("Only an IPv4 network has a netmask.")
    return str(network.netmask)


def _subnet_of(network: Network, bits: int, number: int) -> Network:
    length = network.prefixlen + bits
    if bits < 0 or length > network.max_prefixlen:
        raise Invalid("The address has no room for a prefix of this length.")
    if not 0 <= number < 1 << bits:
        raise Invalid("The network has no room for this subnet.")
    return ipaddress.ip_network((network[number << (network.max_prefixlen - length)], length))


def _subnet(prefix: str, bits: Fraction, number: Fraction) -> str:
    return str(_unmapped(_subnet_of(_network(prefix), whole(bits), whole(number))))


def _subnets(prefix: str, *widths: Fraction) -> List:
    network, offset, subnets = _network(prefix), 0, []
    for bits in map(whole, widths):
        if not 1 <= bits <= min(32, network.max_prefixlen - network.prefixlen):
            raise Invalid("Each subnet must add from 1 to 32 bits, for which the address has room.")
        size = network.num_addresses >> bits
        number = (offset + size - 1) // size
        if _is_mapped(subnet := _subnet_of(network, bits, number)):
            raise Invalid("An IPv4 network must be written as one, and not with ::ffff: before it.")
        subnets.append(str(subnet))
        offset = (number + 1) * size
    return List(subnets, STRING)


def _contains(prefix: str, inner: str) -> bool:
    network = _unmapped(_network(prefix))
    other = _unmapped(_network(inner if "/" in inner else f"{inner}/{128 if ':' in inner else 32}"))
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
