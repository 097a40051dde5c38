# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""`jsonencode` and `jsondecode`."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping

from ..conversion import to_string
from ..data import from_data
from ..errors import Invalid
from ..numbers import parse_number
from ..types import ANY, STRING
from ..values import Null, Value, entries
from .function import Function

_UNSAFE_IN_HTML = re.compile("[<>&\u2028\u2029]")


def encode_json(value: Value) -> str:
    match value:
        case str():
            text = json.dumps(value, ensure_ascii=False)
            return _UNSAFE_IN_HTML.sub(lambda character: f"\\u{ord(character[0]):04x}", text)
        case Null():
            return "null"
        case tuple():
            return "[" + ",".join(map(encode_json, value)) + "]"
        case Mapping():
            return "{" + ",".join(f"{encode_json(key)}:{encode_json(item)}" for key, item in entries(value)) + "}"
    return to_string(value)


def _refuse_constant(_: str) -> Value:
    raise Invalid("JSON has no NaN and no Infinity.")


def _decode_json(text: str) -> Value:
    try:
        data = json.loads(text, parse_int=parse_number, parse_float=parse_number, parse_constant=_refuse_constant)
    except json.JSONDecodeError as error:
        raise Invalid(f"The JSON is not valid at line {error.lineno}, column {error.colno}.") from None
    return from_data(data)


FUNCTIONS = {
    "jsondecode": Function(_decode_json, [STRING]),
    "jsonencode": Function(encode_json, [ANY], nullable=True),
}
