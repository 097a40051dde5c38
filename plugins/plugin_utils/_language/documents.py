# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""JSON and YAML, as Terraform writes and reads them."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from datetime import UTC, date, datetime
from typing import Any

import yaml

from .plain import is_collection, to_list, to_map, to_number


def _plain(value: Any) -> Any:
    """Sorted, whole numbers as integers, and free of Ansible's subclasses."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in to_map(value).items()}
    if is_collection(value):
        return [_plain(item) for item in to_list(value)]
    if isinstance(value, date):
        moment = datetime.fromisoformat(value.isoformat())
        return moment.replace(tzinfo=moment.tzinfo or UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
    if value is None or isinstance(value, bool):
        return value
    return "".join(value) if isinstance(value, str) else to_number(value)


def encode_json(value: Any) -> str:
    text = json.dumps(_plain(value), ensure_ascii=False, separators=(",", ":"))
    return re.sub("[<>&\u2028\u2029]", lambda character: f"\\u{ord(character[0]):04x}", text)


class _Dumper(yaml.SafeDumper):
    """Terraform quotes every string."""


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else '"')
)


def encode_yaml(value: Any) -> str:
    return yaml.dump(_plain(value), Dumper=_Dumper, allow_unicode=True, width=float("inf"))


class _Loader(yaml.SafeLoader):
    """To Terraform `y` is true, `010` is ten, `1e3` is a number, and `1:20` and `1_000` are text."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        tag = super().resolve(kind, value, implicit)  # type: ignore[no-untyped-call]
        if kind is yaml.ScalarNode and implicit[0] and _NUMBER_OR_LETTER.fullmatch(value):
            return "!terraform"
        return self.DEFAULT_SCALAR_TAG if tag.endswith((":int", ":float", ":value")) else tag


def _scalar(_: _Loader, node: yaml.ScalarNode) -> Any:
    if node.value.isalpha():
        return node.value in "yY"
    return int(node.value, 0) if node.value.startswith(("0x", "0o")) else to_number(node.value)


_NUMBER_OR_LETTER = re.compile(
    r"[yYnN]|0x[0-9a-fA-F]+|0o[0-7]+|[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]{1,3})?"
)
_Loader.add_constructor("!terraform", _scalar)


def decode_yaml(text: str) -> Any:
    return _plain(yaml.load("".join(text), _Loader))
