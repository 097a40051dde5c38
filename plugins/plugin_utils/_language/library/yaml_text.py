# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`yamlencode` and `yamldecode`. PyYAML gives only the syntax, since Terraform reads plain words by other rules."""

from __future__ import annotations

import base64
import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta, timezone
from fractions import Fraction

import yaml

from ..conversion import to_string
from ..errors import Invalid
from ..numbers import parse_number
from ..types import ANY, STRING
from ..values import NULL, Null, Value, entries, normalized
from .dates import format_timestamp
from .function import Function

# Terraform uses a port of libyaml, so libyaml folds long lines in the same places.
_DUMPER = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)

_TAG = "tag:yaml.org,2002:"
_WORDS: dict[str, Value] = {
    **dict.fromkeys(["y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE"], True),
    **dict.fromkeys(["n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE"], False),
    **dict.fromkeys(["", "~", "null", "Null", "NULL"], NULL),
}
_TAG_TYPES = {"bool": bool, "null": Null, "int": Fraction, "float": Fraction, "timestamp": str}
_DECIMAL = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_OTHER_BASE = re.compile(r"0x[0-9a-fA-F]+|0o[0-7]+")
_TIMESTAMP = re.compile(
    r"""([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})
    (?: (?:(?P<zoned>[Tt])|\ ) ([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2})(?:\.[0-9]+)?
        (?(zoned)(?:Z|(?P<sign>[-+])(?P<hours>[0-9]{2}):(?P<minutes>[0-9]{2}))) )?""",
    re.VERBOSE,
)


def _events(value: Value) -> Iterator[yaml.Event]:
    if isinstance(value, tuple):
        yield yaml.SequenceStartEvent(None, None, True)
        for item in value:
            yield from _events(item)
        yield yaml.SequenceEndEvent()
    elif isinstance(value, Mapping):
        yield yaml.MappingStartEvent(None, None, True)
        for key, item in entries(value):
            yield from _events(key)
            yield from _events(item)
        yield yaml.MappingEndEvent()
    elif isinstance(value, str):
        yield yaml.ScalarEvent(None, None, (True, True), value, style="|" if "\n" in value else '"')
    else:
        yield yaml.ScalarEvent(None, None, (True, True), "null" if isinstance(value, Null) else to_string(value))


def _encode(value: Value) -> str:
    is_word = not isinstance(value, str | tuple | Mapping)
    start = [yaml.StreamStartEvent(), yaml.DocumentStartEvent()]
    end = [yaml.DocumentEndEvent(explicit=is_word), yaml.StreamEndEvent()]
    text: str = yaml.emit([*start, *_events(value), *end], Dumper=_DUMPER, allow_unicode=True)
    return text if is_word else text.removesuffix("...\n") if text.endswith("\n...\n") else text


def _decode(text: str) -> Value:
    try:
        events = yaml.parse(text, Loader=_LOADER)
        next(events)
        if not isinstance(next(events), yaml.DocumentStartEvent):
            raise Invalid("The text holds no YAML document.")
        value = _read(next(events), events, {})
        next(events)
        if not isinstance(next(events), yaml.StreamEndEvent):
            raise Invalid("The text holds more than one YAML document.")
    except yaml.YAMLError as error:
        place = getattr(error, "problem_mark", None)
        raise Invalid(f"The YAML is not valid{f' at line {place.line + 1}' if place else ''}.") from None
    return value


def _read(event: yaml.Event, events: Iterator[yaml.Event], anchors: dict[str | None, Value]) -> Value:
    """Return the value that starts with `event`."""
    if isinstance(event, yaml.AliasEvent):
        if event.anchor not in anchors:
            raise Invalid("An alias refers to no anchor before it.")
        return anchors[event.anchor]
    if isinstance(event, yaml.ScalarEvent):
        value = _scalar(event)
    else:
        children = []
        while not isinstance(child := next(events), yaml.CollectionEndEvent):
            children.append(_read(child, events, anchors))
        is_mapping = isinstance(event, yaml.MappingStartEvent)
        if getattr(event, "tag", None) not in (None, _TAG + ("map" if is_mapping else "seq")):
            raise Invalid("The YAML has a tag that Terraform does not support.")
        value = _mapping(children) if is_mapping else tuple(children)
    anchors[getattr(event, "anchor", None)] = value
    return value


def _mapping(children: list[Value]) -> dict[str, Value]:
    members: dict[str, Value] = {}
    for key, value in zip(children[::2], children[1::2], strict=True):
        if key != "<<":
            members[to_string(key)] = value
            continue
        for merged in value if isinstance(value, tuple) else [value]:
            if not isinstance(merged, Mapping):
                raise Invalid("Only a mapping can be merged with <<.")
            members.update(merged)
    return members


def _scalar(event: yaml.ScalarEvent) -> Value:
    text, tag = normalized(event.value), (event.tag or "").removeprefix(_TAG)
    if tag == "str" or (not tag and event.style):
        return text
    if tag == "binary":
        base64.b64decode(text.replace("\n", ""), validate=True)
        return text
    value = _plain(text)
    if tag and not isinstance(value, _TAG_TYPES.get(tag, ())):
        raise Invalid("The YAML has a tag that Terraform does not support, or that does not suit its value.")
    return text if event.style else value


def _plain(text: str) -> Value:
    """Read a word without quotes. To Terraform `y` is true, `010` is ten, and `1:20` and `1_000` are text."""
    if text in _WORDS:
        return _WORDS[text]
    if _DECIMAL.fullmatch(text):
        return parse_number(text)
    if _OTHER_BASE.fullmatch(text):
        return parse_number(str(int(text, 0)))
    if re.fullmatch(r"[-+]?\.(?:inf|Inf|INF)", text):
        return parse_number("inf")
    if text in (".nan", ".NaN", ".NAN"):
        raise Invalid("Terraform has no NaN.")
    return _timestamp(text) or text


def _timestamp(text: str) -> str | None:
    if not (match := _TIMESTAMP.fullmatch(text)):
        return None
    year, month, day, hour, minute, second = (int(part or 0) for part in match.group(1, 2, 3, 5, 6, 7))
    offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
    try:
        zone = timezone(-offset if match["sign"] == "-" else offset) if offset else UTC
        return format_timestamp(datetime(year, month, day, hour, minute, second, tzinfo=zone))
    except ValueError:
        return None


FUNCTIONS = {
    "yamldecode": Function(_decode, [STRING]),
    "yamlencode": Function(_encode, [ANY], nullable=True),
}
