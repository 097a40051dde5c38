# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Terraform's functions."""

from __future__ import annotations

import base64
import csv
import glob
import gzip
import hashlib
import io
import ipaddress
import itertools
import json
import math
import posixpath
import re
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote_plus

import yaml

from .._common.errors import HandoffError, suggest
from .._hcl.parser import parse
from .._state.addresses import parse_address
from . import documents, text
from .plain import Number, convert, distinct, to_list, to_map, to_set, to_string, unify, unify_map


class Function(NamedTuple):
    parameters: str
    """Their types. The last one repeats."""
    result: str
    run: Callable[..., Any]

    def parameter(self, position: int) -> str:
        types = self.parameters.split()
        return types[min(position, len(types) - 1)]


class Refused(HandoffError):
    """The arguments do not suit the function, which `try` and `can` may expect."""


def call(name: str, *arguments: Any) -> Any:
    if name not in FUNCTIONS:
        raise HandoffError(f"There is no function {name!r}. {suggest(name, FUNCTIONS)}")
    function = FUNCTIONS[name]
    try:
        return function.run(*(convert(value, function.parameter(index)) for index, value in enumerate(arguments)))
    except (ArithmeticError, AttributeError, LookupError, OSError, TypeError, ValueError, re.error, yaml.YAMLError):
        # The cause is left out, since Python's messages quote values.
        raise Refused(f"Terraform's function {name} does not accept these arguments.") from None


def _first(values: list[Any]) -> Any:
    return values[0]


def _flatten(items: list[Any]) -> list[Any]:
    return [leaf for item in items for leaf in (_flatten(list(item)) if isinstance(item, list | tuple) else [item])]


def _one(items: list[Any]) -> Any:
    (item,) = items or [None]
    return item


def _range(*bounds: Number) -> list[Number]:
    start, limit = bounds[:2] if bounds[1:] else (0, bounds[0])
    step = bounds[2] if bounds[2:] else 1 if start <= limit else -1
    count = math.ceil((limit - start) / step)
    if count > 1024:
        raise ValueError("Terraform makes at most 1024 numbers")
    return [start + index * step for index in range(count)]


def _slice(items: list[Any], start: int, end: int) -> list[Any]:
    if not 0 <= start <= end <= len(items):
        raise IndexError
    return items[start:end]


def _subnet(prefix: str, bits: int, number: int) -> str:
    network = ipaddress.ip_network(prefix, strict=False)
    length = network.prefixlen + bits
    return f"{network[number << (network.max_prefixlen - length)]}/{length}"


def _digest(algorithm: str, value: str) -> str:
    return hashlib.new(algorithm, value.encode(), usedforsecurity=False).hexdigest()


def _file_digest(algorithm: str, path: str) -> str:
    with Path(path).open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def _fileset(folder: str, pattern: str) -> list[str]:
    if choice := re.search(r"\{([^{}]*)\}", pattern):
        patterns = [pattern.replace(choice[0], word, 1) for word in choice[1].split(",")]
        return to_set(name for each in patterns for name in _fileset(folder, each))
    found = glob.iglob(pattern, root_dir=folder, recursive=True, include_hidden=True)  # noqa: PTH207 (`**` differs)
    return to_set(posixpath.normpath(name) for name in found if Path(folder, name).is_file())


def _base64(data: bytes) -> str:
    return base64.b64encode(data).decode()


def _group(pairs: list[Any]) -> dict[str, list[Any]]:
    groups: dict[str, list[Any]] = {}
    for key, value in pairs:
        groups.setdefault(key, []).append(value)
    return groups


def _entries(value: Any) -> list[list[Any]]:
    pairs = to_map(value).items() if isinstance(value, Mapping) else enumerate(to_list(value))
    return [list(pair) for pair in pairs]


def _get(collection: Any, key: Any) -> Any:
    if isinstance(collection, Mapping):
        return collection[to_string(key)]
    return dict(enumerate(to_list(collection)))[int(to_string(key))]


def _given(value: Any, wanted: Any) -> Any:
    """From the environment or a command line, a list or map comes as text."""
    if isinstance(value, str) and wanted not in ("number", "bool"):
        value = parse(f"value = {value}\n", "a variable's value").literals()["value"]
    return convert(value, wanted)


def _subnets(prefix: str, *widths: int) -> list[str]:
    network, offset, subnets = ipaddress.ip_network(prefix, strict=False), 0, []
    for bits in widths:
        size = network.num_addresses >> bits
        number = -(-offset // size)
        subnets.append(_subnet(prefix, bits, number))
        offset = (number + 1) * size
    return subnets


def _match_keys(values: list[Any], keys: list[Any], wanted: list[Any]) -> list[Any]:
    return [value for value, key in zip(values, keys, strict=True) if key in wanted]


FUNCTIONS = {
    "abs": Function("number", "number", abs),
    "alltrue": Function("list", "bool", lambda items: all(convert(items, ["list", "bool"]))),
    "anytrue": Function("list", "bool", lambda items: any(convert(items, ["list", "bool"]))),
    "base64decode": Function(
        "string", "string", lambda s: base64.b64decode(s.replace("\n", ""), validate=True).decode()
    ),
    "base64encode": Function("string", "string", lambda s: _base64(s.encode())),
    "base64gzip": Function("string", "string", lambda s: _base64(gzip.compress(s.encode(), mtime=0))),
    "base64sha256": Function("string", "string", lambda s: _base64(bytes.fromhex(_digest("sha256", s)))),
    "base64sha512": Function("string", "string", lambda s: _base64(bytes.fromhex(_digest("sha512", s)))),
    "basename": Function("string", "string", lambda path: PurePosixPath(path).name or path[:1] or "."),
    "ceil": Function("number", "number", math.ceil),
    "chomp": Function("string", "string", lambda s: s.rstrip("\r\n")),
    "chunklist": Function("list number", "list", lambda items, n: [items[i : i + n] for i in range(0, len(items), n)]),
    "cidrhost": Function("string number", "string", lambda net, n: str(ipaddress.ip_network(net, strict=False)[n])),
    "cidrnetmask": Function("string", "string", lambda net: str(ipaddress.IPv4Network(net, strict=False).netmask)),
    "cidrsubnet": Function("string number", "string", _subnet),
    "cidrsubnets": Function("string number", "list", _subnets),
    "coalesce": Function("any", "any", lambda *values: _first([v for v in unify(values) if v not in (None, "")])),
    "coalescelist": Function("list", "list", lambda *lists: _first([items for items in lists if items])),
    "compact": Function("list", "list", lambda items: [to_string(item) for item in items if item not in (None, "")]),
    "concat": Function("list", "list", lambda *lists: [item for items in lists for item in items]),
    "contains": Function("list any", "bool", lambda items, value: value in items),
    "csvdecode": Function("string", "list", lambda s: list(csv.DictReader(io.StringIO(s)))),
    "dirname": Function("string", "string", lambda path: posixpath.normpath(posixpath.dirname(path))),
    "distinct": Function("list", "list", lambda items: distinct(unify(items))),
    "element": Function("list number", "any", lambda items, index: items[index % len(items)]),
    "endswith": Function("string", "bool", str.endswith),
    "filebase64": Function("string", "string", lambda path: _base64(Path(path).read_bytes())),
    "filebase64sha256": Function("string", "string", lambda path: _base64(bytes.fromhex(_file_digest("sha256", path)))),
    "filebase64sha512": Function("string", "string", lambda path: _base64(bytes.fromhex(_file_digest("sha512", path)))),
    "fileexists": Function("string", "bool", lambda path: Path(path).is_file()),
    "filemd5": Function("string", "string", partial(_file_digest, "md5")),
    "fileset": Function("string", "set", _fileset),
    "filesha1": Function("string", "string", partial(_file_digest, "sha1")),
    "filesha256": Function("string", "string", partial(_file_digest, "sha256")),
    "filesha512": Function("string", "string", partial(_file_digest, "sha512")),
    "flatten": Function("list", "list", _flatten),
    "floor": Function("number", "number", math.floor),
    "format": Function("string any", "string", text.format_text),
    "formatdate": Function("string", "string", text.format_date),
    "formatlist": Function("string any", "list", text.format_list),
    "indent": Function("number string", "string", lambda width, s: s.replace("\n", "\n" + " " * width)),
    "index": Function("list any", "number", list.index),
    "join": Function("string list", "string", lambda s, *lists: s.join(map(to_string, itertools.chain(*lists)))),
    "jsondecode": Function("string", "any", json.loads),
    "jsonencode": Function("any", "string", documents.encode_json),
    "keys": Function("map", "list", list),
    "length": Function("any", "number", len),
    "list": Function("any", "list", lambda *items: unify(items)),
    "lookup": Function("map string any", "any", lambda m, key, *default: m.get(key, *default) if default else m[key]),
    "lower": Function("string", "string", str.lower),
    "map": Function("any", "map", lambda *items: dict(zip(items[::2], unify(items[1::2]), strict=True))),
    "matchkeys": Function("list", "list", _match_keys),
    "max": Function("number", "number", lambda *numbers: max(numbers)),
    "md5": Function("string", "string", partial(_digest, "md5")),
    "merge": Function("map", "map", lambda *maps: {key: item for m in maps if m for key, item in m.items()}),
    "min": Function("number", "number", lambda *numbers: min(numbers)),
    "one": Function("list", "any", _one),
    "parseint": Function("string number", "number", int),
    "pow": Function("number", "number", pow),
    "range": Function("number", "list", _range),
    "regex": Function("string", "any", lambda pattern, s: _first(text.find_all(pattern, s))),
    "regexall": Function("string", "list", text.find_all),
    "replace": Function("string", "string", text.replace),
    "reverse": Function("list", "list", lambda items: items[::-1]),
    "setintersection": Function("set", "set", lambda a, *rest: [item for item in a if all(item in b for b in rest)]),
    "setproduct": Function("list", "list", lambda *lists: [list(row) for row in itertools.product(*lists)]),
    "setsubtract": Function("set", "set", lambda a, b: [item for item in a if item not in b]),
    "setunion": Function("set", "set", lambda *sets: to_set(itertools.chain(*sets))),
    "sha1": Function("string", "string", partial(_digest, "sha1")),
    "sha256": Function("string", "string", partial(_digest, "sha256")),
    "sha512": Function("string", "string", partial(_digest, "sha512")),
    "signum": Function("number", "number", lambda number: (number > 0) - (number < 0)),
    "slice": Function("list number", "list", _slice),
    "sort": Function("list", "list", lambda items: sorted(map(to_string, items))),
    "split": Function("string", "list", lambda separator, s: s.split(separator) if separator else list(s)),
    "startswith": Function("string", "bool", str.startswith),
    "strcontains": Function("string", "bool", lambda s, part: part in s),
    "strrev": Function("string", "string", lambda s: s[::-1]),
    "substr": Function("string number", "string", text.substring),
    "sum": Function("list", "number", lambda items: sum(convert(items, ["list", "number"]))),
    "title": Function("string", "string", lambda s: re.sub(r"\b\w", lambda letter: letter[0].upper(), s)),
    "tobool": Function("bool", "bool", lambda value: value),
    "tolist": Function("list", "list", unify),
    "tomap": Function("map", "map", unify_map),
    "tonumber": Function("number", "number", lambda value: value),
    "toset": Function("set", "set", lambda value: value),
    "tostring": Function("string", "string", lambda value: value),
    "transpose": Function("map", "map", lambda m: to_map(_group([[v, key] for key in m for v in m[key]]))),
    "trim": Function("string", "string", str.strip),
    "trimprefix": Function("string", "string", str.removeprefix),
    "trimspace": Function("string", "string", str.strip),
    "trimsuffix": Function("string", "string", str.removesuffix),
    "upper": Function("string", "string", str.upper),
    "urlencode": Function("string", "string", quote_plus),
    "values": Function("map", "list", lambda m: list(m.values())),
    "yamldecode": Function("string", "any", documents.decode_yaml),
    "yamlencode": Function("any", "string", documents.encode_yaml),
    "zipmap": Function("list", "map", lambda keys, values: to_map(dict(zip(keys, values, strict=True)))),
    # What Terraform does with syntax: a variable's type, `for`, `=> value...`, `f(list...)`, `%`, `[*]`,
    # `each.value`, `a[b]`, `${}`, TF_VAR_ values and addresses.
    "convert": Function("any", "any", convert),
    "each_value": Function("any", "any", lambda items, key: items[key] if isinstance(items, Mapping) else key),
    "entries": Function("any", "list", _entries),
    "expand": Function("list string", "any", lambda arguments, name: call(name, *arguments)),
    "get": Function("any", "any", _get),
    "given": Function("any", "any", _given),
    "group": Function("list", "map", _group),
    "module_key": Function("string number", "any", lambda address, depth: parse_address(address)[2 * depth + 1].key),
    "modulo": Function("number", "number", math.fmod),
    "text": Function("any", "string", to_string),
    "splat": Function("any", "list", lambda v: [] if v is None else v if isinstance(v, list | tuple) else [v]),
}
