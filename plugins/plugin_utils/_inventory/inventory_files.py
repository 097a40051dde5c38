# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The `inventory_files` option: the INI and YAML inventories that Terraform generates, taken from the state."""

from __future__ import annotations

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from .._common.errors import HandoffError
from .._machines.documents import Unreadable, check_yaml, without_base64
from .._state.addresses import parse_address
from .._state.model import Resource, State
from .._state.patterns import parse_pattern

Parser = Callable[[str, bool], dict[str, Any]]
"""Takes a text and whether it is YAML. Gives each group's `hosts`, `vars` and `children`, or raises `Unreadable`."""

_LARGEST = 16 << 20
_MOST_HOSTS = 100_000
_TEXT_ATTRIBUTES = ("content", "sensitive_content", "content_base64", "rendered", "body", "input", "value")
_HOLDERS = ("local_file", "local_sensitive_file", "template_file", "aws_s3_object", "terraform_data", "output")
_STARTS_AS_YAML = r"---|%YAML|\{|\S+ ?:(\s|$)"
_SIGNS = r"""(?mx) \b ansible_(ssh_)?(host|user) ["']? \ ? [=:] | ^\[ [\w.-]+ :(vars|children) \]
    | ^\[ [\w.-]+ \] \s*? \n (\#.*\n)? \ * \d+(\.\d+){3} \b | ^ "?all"?: \s+ "?(hosts|children|vars)"?:
    | ^ "?[\w.-]+"?: \s+ "?hosts"?: \s+ "?[\w.-]+"?: """
_FILE_NAMES = r"(?i)(^|[/_.-])inventory(/hosts)?(\.(ini|ya?ml|cfg))?$|(^|/)hosts\.(ini|ya?ml|cfg)$"


def holders(state: State) -> Iterator[Resource]:
    """Yield all that an entry may name. An output is like a resource `output.NAME` with the attribute `value`."""
    yield from state.resources
    for name, output in state.outputs.items():
        yield Resource("", True, "output", name, None, {"value": output.value}, (("value",),) * output.sensitive)


def named_by(entry: str, state: State) -> list[Resource]:
    """Return what an entry of the option names. A name alone is an output's."""
    return parse_pattern(entry if len(parse_address(entry)) > 1 else f"output.{entry}").select(holders(state))


def named_files(entries: Iterable[str], state: State) -> list[Resource]:
    """Return what all the entries name, each once."""
    return list({file.address: file for entry in entries for file in named_by(entry, state)}.values())


def looks_like_inventory(resource: Resource) -> bool:
    """Say whether a resource or output probably holds an inventory, so that the option is worth a hint."""
    text = resource.attributes.get(_attribute(resource)) if resource.type in _HOLDERS else None
    if not isinstance(text, str):
        return False
    name = str(resource.attributes.get("filename") or resource.attributes.get("key") or resource.name)
    return bool(re.search(_SIGNS, text[: 1 << 16]) or re.search(_FILE_NAMES, name))


def advice(addresses: list[str]) -> str:
    """Return a sentence that points to the option, for what `looks_like_inventory`."""
    entries = json.dumps(addresses[:5])
    return f"The state holds an inventory. To get its hosts, groups and variables, set `inventory_files: {entries}`."


def is_marked(resource: Resource) -> bool:
    """Say whether Terraform marks the text. One sensitive value in a template marks all of it."""
    name = _attribute(resource)
    is_secret_by_design = resource.type == "local_sensitive_file" or name == "sensitive_content"
    return is_secret_by_design or any(location[:1] == (name,) for location in resource.sensitive)


def groups_in(resource: Resource, parse: Parser) -> Iterable[tuple[str, Any]]:
    """Return the groups of the inventory that a resource or output holds."""
    try:
        text = _text(resource)
        if text.strip() in ("{}", "---"):
            return ()
        lines = (line for line in map(str.strip, text.splitlines()) if line and not line.startswith(("#", ";")))
        is_yaml = bool(re.match(_STARTS_AS_YAML, next(lines, "")))
        if is_yaml:
            check_yaml(text)
        if sum(map(_size_of_ranges, text.split())) > _MOST_HOSTS:
            raise Unreadable(f"has ranges of more than {_MOST_HOSTS:,} hosts")
        return parse(text, is_yaml).items()
    except Unreadable as reason:
        raise HandoffError(
            f"inventory_files names {resource.address}, which {reason}. Mend it and apply, or name another."
        ) from None


def _attribute(resource: Resource) -> str:
    """Return the name of the attribute with the text, which may be empty, or empty text if there is none."""
    present = [name for name in _TEXT_ATTRIBUTES if resource.attributes.get(name) is not None]
    return next((name for name in present if resource.attributes[name]), next(iter(present), ""))


def _text(resource: Resource) -> str:
    name = _attribute(resource)
    value = resource.attributes.get(name)
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else value
    if not isinstance(text, str):
        raise Unreadable("holds no text in the state")
    if len(text) > _LARGEST:
        raise Unreadable("is larger than 16 MiB")
    if name == "content_base64":
        text = without_base64(text).decode(errors="replace")
    return text.removeprefix("\ufeff")


def _size_of_ranges(word: str) -> int:
    """Return about how many hosts a word such as `web[01:50]` stands for, or 0 if it has no range."""
    ranges = re.findall(r"\[(\d{0,99}|[A-Za-z]):(\d{1,99}|[A-Za-z])(?::\d+)?\]", word)
    sizes = [
        int(end) - int(start or 0) if f"{start}{end}".isdecimal() else ord(end[0]) - ord(start[:1] or "a")
        for start, end in ranges
    ]
    return math.prod(abs(size) + 1 for size in sizes) if sizes else 0
