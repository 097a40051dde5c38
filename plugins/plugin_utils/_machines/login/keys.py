# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""SSH keys: reading them, and finding the private half of a public key in a state."""

from __future__ import annotations

import base64
import functools
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from ..._common.errors import HandoffError
from ..._state.model import Resource
from ..table import Paths, first_text, values

# Every key's Base64 starts with the length of its type's name.
_PUBLIC_KEY = r"(?:^|\s)(?:([\w.@-]+):\s*)?((?:ssh-|ecdsa-|sk-)[a-z0-9@.-]+)[ \t]+(AAAA[A-Za-z0-9+/]+=*)"
_PRIVATE_KEY = r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=]+-----END [A-Z ]*PRIVATE KEY-----"
# The attributes in which resources keep a private key: generators, generated pairs, files and stores of secrets.
_SHORTEST_PASSWORD = 6
_HOLDERS: Paths = [
    "private_key_openssh",
    "private_key_pem",
    "private_key",
    "ssh_private_key",
    "output.privateKey",
    "sensitive_content",
    "content",
    "secret_string",
    "secret_data",
    "value",
]


class PrivateKey(NamedTuple):
    """The private half of a key: text from a state, or else a file on the controller."""

    public: str
    """The type and the Base64, without a comment."""
    origin: str
    text: str = ""
    path: str = ""

    def __repr__(self) -> str:
        return f"<the private key in {self.origin}>"


class Keyring:
    """The private keys that one state holds."""

    def __init__(self, resources: list[Resource]) -> None:
        self._known: dict[str, PrivateKey] = {}
        self._unread: list[tuple[str, Resource]] = []
        for resource in resources:
            if text := _private_key_in(resource):
                recorded = first_text(resource.attributes, ["public_key_openssh", "public_key", "output.publicKey"])
                if public := public_key(recorded):
                    self._known.setdefault(public, PrivateKey(public, resource.address, text))
                else:
                    self._unread.append((text, resource))

    def find(self, public: str) -> PrivateKey | None:
        """Return the private half of a key, or None if the state lacks it."""
        return self._known.get(public) or self.every().get(public)

    def every(self) -> dict[str, PrivateKey]:
        """Return each key by its public half. That takes long for an RSA key whose public half is not recorded."""
        if self._unread:
            copied = {key.text for key in self._known.values()}
            for text, resource in self._unread:
                if text not in copied and (public := public_half(text)):
                    self._known.setdefault(public, PrivateKey(public, resource.address, text))
            self._unread = []
        return self._known


@functools.cache
def authorized_keys(text: str) -> list[tuple[str, str]]:
    """Return the user, which may be empty, and the public key of each line. A private key gives its public half."""
    if "PRIVATE KEY-----" in text:
        return [("", public)] if (public := public_half(text)) else []
    return [(user, f"{kind} {data}") for user, kind, data in re.findall(_PUBLIC_KEY, text)]


def public_key(text: str) -> str:
    """Return the first public key in some text without its comment, or empty text if there is none."""
    return next((public for _, public in authorized_keys(text)), "")


@functools.cache
def public_half(private: str) -> str:
    """Return the public key of a private one, or empty text if it has a passphrase or is no key for SSH."""
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        return str(_load(private).public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH).decode())
    return ""


def for_openssh(key: PrivateKey) -> str:
    """Return a key in a form that ssh reads. It does not read an Ed25519 key in PKCS #8, which Terraform writes."""
    if "BEGIN PRIVATE KEY" not in key.text:
        return key.text
    from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

    try:
        return str(_load(key.text).private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption()).decode())
    except ValueError:
        raise HandoffError(f"ssh cannot use the private key in {key.origin}. Set ansible_private_key_file.") from None


def decrypt_password(data: str, private: str) -> str | None:
    """Return the password in EC2's `password_data`, or None if this is not the key that opens it."""
    from cryptography.hazmat.primitives.asymmetric import padding, rsa

    with suppress(ValueError, TypeError):
        if isinstance(key := _load(private), rsa.RSAPrivateKey):
            # With a wrong key, OpenSSL gives random bytes and no error, and a few of those can be printable.
            password = key.decrypt(base64.b64decode(data), padding.PKCS1v15()).decode("ascii")
            return password if len(password) >= _SHORTEST_PASSWORD and password.isprintable() else None
    return None


def _load(private: str) -> Any:
    from cryptography.hazmat.primitives.serialization import load_pem_private_key, load_ssh_private_key

    load = load_ssh_private_key if "BEGIN OPENSSH" in private else load_pem_private_key
    return load(private.encode(), None)


def _private_key_in(resource: Resource) -> str:
    for value in _held_texts(resource.attributes):
        if "PRIVATE KEY-----" in value and (match := re.search(_PRIVATE_KEY, value)):
            return match[0].replace("\r\n", "\n")
    return ""


def _held_texts(attributes: dict[str, Any]) -> Iterator[str]:
    yield from (value for value in values(attributes, _HOLDERS) if isinstance(value, str))
    # Before version 2 the azapi provider kept Azure's answer as JSON, in which line ends are escaped.
    if isinstance(output := attributes.get("output"), str):
        yield output.replace("\\r", "").replace("\\n", "\n")
