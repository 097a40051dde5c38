# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Reads the users, their keys and passwords, and the host keys from user data, as cloud-init would set them up."""

from __future__ import annotations

import base64
import functools
import hashlib
import posixpath
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ..._state.model import Resource
from ..documents import Unreadable, decoded, load_yaml, without_base64
from ..table import Paths, first_text, values
from .keys import public_key

_DIGEST = r"[0-9a-f]{40}|[A-Za-z0-9+/]{27}="
_RENDERERS = ("cloudinit_config", "template_cloudinit_config", "template_file", "local_file", "local_sensitive_file")
_TEXT_OF_FILE: Paths = ["content", "sensitive_content", "content_base64"]
_CLOUD_CONFIG = r"\s*(## *template:.*\n\s*)?#cloud-config\s"
_SETTINGS = (
    r"""\b(users?|ssh[_-]authorized[_-]keys|ssh_(keys|deletekeys|pwauth)|default_user|password|chpasswd)["']?\s*:"""
)
_OFF = ("false", "no", "off", "0")


class User(NamedTuple):
    """A user that cloud-init creates."""

    name: str
    keys: list[str]
    is_admin: bool
    password: str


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
    default_password: str = ""
    passwords: Mapping[str, str] = {}
    """Those that `chpasswd` sets, by user. They replace any other."""
    forbids_passwords: bool = False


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
        return decoded(recorded)

    def written_to(self, path: str) -> str:
        """Return the text that Terraform writes to a local file, or empty text if the state has no such file."""
        return self._by_path.get(posixpath.normpath(path), "")

    @functools.cached_property
    def _by_path(self) -> dict[str, str]:
        files = (resource.attributes for resource in self._renderers)
        return {posixpath.normpath(first_text(file, "filename")): first_text(file, _TEXT_OF_FILE) for file in files}

    @functools.cached_property
    def _by_digest(self) -> dict[str, str]:
        """Several providers keep only a SHA-1 of the user data, some after they have taken off its Base64."""
        found = {}
        for resource in self._renderers:
            for text in map(str, values(resource.attributes, ["rendered", "content"])):
                for data in (text.encode(errors="replace"), without_base64(text)):
                    digest = hashlib.sha1(data, usedforsecurity=False).digest()
                    found[digest.hex()] = found[base64.b64encode(digest).decode()] = text
        return found


def read_cloud_init(text: str) -> CloudInit:
    """Return what a cloud-config, or a MIME archive of several, says. A script says nothing."""
    if not re.search(_SETTINGS, text) and not _is_archive(text):
        return CloudInit()
    config: dict[str, Any] = {}
    for part, merging in _parts(text):
        document = load_yaml(part)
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
        users=tuple(user for user in users if user.name),
        host_keys=tuple(dict.fromkeys(filter(None, _host_keys(config)))),
        default_password=_words(config.get("password")) or next((user.password for user in renamed), ""),
        passwords=dict(_changed_passwords(config)),
        forbids_passwords=_words(config.get("ssh_pwauth")).lower() in _OFF,
    )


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
    is_unlocked = _words(settings.get("lock_passwd", settings.get("lock-passwd"))).lower() in _OFF
    password = _words(settings.get("plain_text_passwd", settings.get("plain-text-passwd"))) if is_unlocked else ""
    return User(name, _keys(settings), is_admin, password)


def _changed_passwords(config: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """Yield each user of `chpasswd` with its password. That is empty if cloud-init makes one up, or has only a hash."""
    for lines in values(config, "chpasswd.list"):
        for line in _words(lines).splitlines():
            name, _, password = line.partition(":")
            yield name.strip(), "" if password in ("R", "RANDOM") else password
    for entry in values(config, "chpasswd.users[]"):
        if isinstance(entry, dict):
            yield _words(entry.get("name")), _words(entry.get("password")) if entry.get("type") == "text" else ""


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
    if _words(config.get("ssh_deletekeys")).lower() in _OFF:
        for file in values(config, "write_files[]"):
            if isinstance(file, dict) and re.fullmatch(r"/etc/ssh/ssh_host_\w+_key", _words(file.get("path"))):
                yield public_key(decoded(_words(file.get("content"))))
