# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the users and the host keys from user data, as cloud-init would set them up."""

from __future__ import annotations

import base64
import functools
import hashlib
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from ..._state.model import Resource
from ..table import values
from .keys import public_key

LARGEST = 1 << 20
"""The most bytes of user data that are read. Clouds allow 16 to 256 KiB."""

_DEEPEST = 64
_DIGEST = r"[0-9a-f]{40}|[A-Za-z0-9+/]{27}="
_RENDERERS = ("cloudinit_config", "template_cloudinit_config", "template_file", "local_file", "local_sensitive_file")
_CLOUD_CONFIG = r"\s*(## *template:.*\n\s*)?#cloud-config\s"
_SETTINGS = r"""\b(users?|ssh[_-]authorized[_-]keys|ssh_keys|default_user|ssh_deletekeys)["']?\s*:"""


class Unreadable(Exception):
    """User data that gives no login. The message completes "the user data ...", and quotes none of it."""


class User(NamedTuple):
    """A user that cloud-init creates."""

    name: str
    keys: list[str]
    is_admin: bool


class CloudInit(NamedTuple):
    """What some user data says about logging in."""

    default_user: str = ""
    """The name that it gives to the image's own user."""
    default_keys: tuple[str, ...] = ()
    """The keys that it adds to that user."""
    drops_default: bool = False
    """Whether it lists users without `default`, so that the image's own user is not created."""
    users: tuple[User, ...] = ()
    host_keys: tuple[str, ...] = ()


class UserData:
    """Turns what the machines of one state record as their user data into text."""

    def __init__(self, resources: list[Resource]) -> None:
        self._renderers = [resource for resource in resources if resource.type in _RENDERERS]

    def text(self, recorded: str) -> str:
        """Return the text, without the Base64 and gzip around it."""
        if re.fullmatch(_DIGEST, recorded):
            if recorded not in self._by_digest:
                raise Unreadable("is recorded only as a hash, and no cloudinit_config of the state has that hash")
            recorded = self._by_digest[recorded]
        return _decoded(recorded)

    @functools.cached_property
    def _by_digest(self) -> dict[str, str]:
        """Several providers keep only a SHA-1 of the user data, some after they have taken off its Base64."""
        found = {}
        for resource in self._renderers:
            for text in map(str, values(resource.attributes, ["rendered", "content"])):
                for data in (text.encode(errors="replace"), _without_base64(text)):
                    digest = hashlib.sha1(data, usedforsecurity=False).digest()
                    found[digest.hex()] = found[base64.b64encode(digest).decode()] = text
        return found


def read_cloud_init(text: str) -> CloudInit:
    """Return what a cloud-config, or a MIME archive of several, says. A script says nothing."""
    if not re.search(_SETTINGS, text) and not _is_archive(text):
        return CloudInit()
    config: dict[str, Any] = {}
    for part, merging in _parts(text):
        document = _load(part)
        appends = "append" in f"{merging}{_words(document.get('merge_how'))}{_words(document.get('merge_type'))}"
        for name, value in document.items():
            both_are_lists = isinstance(value, list) and isinstance(config.get(name), list)
            config[name] = config[name] + value if appends and both_are_lists else value

    listed = config.get("users")
    entries = [name.strip() for name in listed.split(",")] if isinstance(listed, str) else listed
    entries = entries if isinstance(entries, list) else None
    # `user` changes the default user, and brings it back into a list that lacks it.
    renamed = [_user(entry) for entry in values(config, ["user", "system_info.default_user"])]
    users = [_user(entry) for entry in entries or () if entry != "default"]
    return CloudInit(
        default_user=next((user.name for user in renamed if user.name), ""),
        default_keys=(*_keys(config), *(key for user in renamed for key in user.keys)),
        drops_default=entries is not None and "default" not in entries and "user" not in config,
        users=tuple(user for user in users if user.name and user.keys),
        host_keys=tuple(dict.fromkeys(filter(None, _host_keys(config)))),
    )


def _without_base64(text: str) -> bytes:
    with suppress(ValueError):
        return base64.b64decode("".join(text.split()), validate=True)
    return text.encode(errors="replace")


def _decoded(recorded: str) -> str:
    data = _without_base64(recorded)
    if data.startswith(b"\x1f\x8b"):
        try:
            data = zlib.decompressobj(wbits=31).decompress(data, LARGEST + 1)
        except zlib.error:
            raise Unreadable("is broken gzip") from None
    if len(data) > LARGEST:
        raise Unreadable("is larger than 1 MiB")
    return data.decode("utf-8-sig", errors="replace")


def _is_archive(text: str) -> bool:
    return text[:13].lower() in ("content-type:", "mime-version:")


def _parts(text: str) -> Iterator[tuple[str, str]]:
    """Yield each cloud-config, with the header that says how it is merged."""
    if not _is_archive(text):
        if re.match(_CLOUD_CONFIG, text):
            yield text, ""
        return
    import email

    try:
        parts = list(email.message_from_string(text).walk())
    except RecursionError:
        raise Unreadable("is nested too deeply") from None
    for part in parts:
        if isinstance(payload := part.get_payload(decode=True), bytes):
            body = payload.decode(errors="replace")
            if part.get_content_type() == "text/cloud-config" or re.match(_CLOUD_CONFIG, body):
                yield body, str(part.get("X-Merge-Type") or part.get("Merge-Type") or "")


def _load(text: str) -> dict[str, Any]:
    """Load YAML with every scalar as text."""
    loader = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
    try:
        # The loader in C is ten times as fast, but nesting of some thousand levels would crash the process.
        if sum(map(text.count, ("[", "{", "- ", "? "))) > _DEEPEST:
            _refuse_deep_nesting(yaml.parse(text, loader))
        document = yaml.load(text, loader)
    except (yaml.YAMLError, RecursionError):
        raise Unreadable("is not valid YAML") from None
    return document if isinstance(document, dict) else {}


def _refuse_deep_nesting(events: Iterator[yaml.Event]) -> None:
    depth = 0
    for event in events:
        if isinstance(event, yaml.CollectionStartEvent):
            depth += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            depth -= 1
        if depth > _DEEPEST:
            raise Unreadable("is nested too deeply")


def _words(value: object) -> str:
    """Return the text in a setting that is text, a list of texts, or a list of mergers."""
    items = value if isinstance(value, list) else [value]
    texts = (values(item, "settings[]") if isinstance(item, dict) else [item] for item in items)
    return "\n".join(text for found in texts for text in found if isinstance(text, str))


def _user(entry: object) -> User:
    settings = entry if isinstance(entry, dict) else {"name": entry}
    has_sudo = _words(settings.get("sudo")).lower() not in ("", "false", "null", "~") or "doas" in settings
    name = _words(settings.get("name"))
    is_admin = name == "root" or has_sudo or bool(re.search(r"\b(sudo|wheel|admin)\b", _words(settings.get("groups"))))
    return User(name, _keys(settings), is_admin)


def _keys(settings: dict[str, Any]) -> list[str]:
    lines = "\n".join(_words(settings.get(name)) for name in ("ssh_authorized_keys", "ssh-authorized-keys"))
    return [key for key in map(public_key, lines.splitlines()) if key]


def _host_keys(config: dict[str, Any]) -> Iterator[str]:
    keys = config.get("ssh_keys")
    for kind in ("ed25519", "ecdsa", "rsa") if isinstance(keys, dict) else ():
        # sshd goes by the private key, so a public one that stands alone is not the machine's.
        if private := _words(config["ssh_keys"].get(f"{kind}_private")):
            yield public_key(_words(config["ssh_keys"].get(f"{kind}_public"))) or public_key(private)
    # Unless it is told not to, cloud-init deletes the host keys that it has just written as files.
    if _words(config.get("ssh_deletekeys")).lower() in ("false", "no", "off"):
        for file in values(config, "write_files[]"):
            if isinstance(file, dict) and re.fullmatch(r"/etc/ssh/ssh_host_\w+_key", _words(file.get("path"))):
                yield public_key(_decoded(_words(file.get("content"))))
