# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""Hashes, UUIDs and decryption."""

from __future__ import annotations

import hashlib
import uuid
from collections.abc import Callable
from fractions import Fraction

from ..._common.errors import require_library
from ..errors import Invalid, Unavailable
from ..numbers import whole
from ..types import NUMBER, STRING
from .encodings import from_base64, to_base64
from .function import Caller, Function

_NAMESPACES = {
    "dns": uuid.NAMESPACE_DNS,
    "url": uuid.NAMESPACE_URL,
    "oid": uuid.NAMESPACE_OID,
    "x500": uuid.NAMESPACE_X500,
}
_BCRYPT_LETTERS = str.maketrans(
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
    "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789",
    "=",
)
_MAX_BCRYPT_COST = 16


def _hash(algorithm: str, write: Callable[[bytes], str]) -> Function:
    return Function(lambda text: write(hashlib.new(algorithm, text.encode(), usedforsecurity=False).digest()), [STRING])


def _file_hash(algorithm: str, write: Callable[[bytes], str]) -> Function:
    return Function(lambda caller, path: write(caller.world.files.digest(path, algorithm)), [STRING], needs_caller=True)


def _bcrypt(caller: Caller, text: str, *cost: Fraction) -> str:
    rounds = whole(cost[0]) if cost and cost[0] >= 4 else 10
    if len(cost) > 1 or len(text.encode()) > 72:
        raise Invalid("It takes a string of at most 72 bytes, and at most one cost.")
    if rounds > _MAX_BCRYPT_COST:
        raise Unavailable(f"The cost of bcrypt is above {_MAX_BCRYPT_COST}, which is the limit.")
    salt = to_base64(caller.world.random_bytes(16)).translate(_BCRYPT_LETTERS)
    library = require_library("bcrypt", "bcrypt", "The function bcrypt")
    hashed: bytes = library.hashpw(text.encode(), f"$2a${rounds:02}${salt}".encode())
    return hashed.decode()


def _rsa_decrypt(ciphertext: str, private_key: str) -> str:
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import padding, rsa

    is_openssh = "BEGIN OPENSSH" in private_key
    load = serialization.load_ssh_private_key if is_openssh else serialization.load_pem_private_key
    try:
        key = load(private_key.encode(), None)
    except (TypeError, ValueError):
        key = None
    if not isinstance(key, rsa.RSAPrivateKey):
        raise Invalid("The key must be a private RSA key with no passphrase.")
    return key.decrypt(from_base64(ciphertext), padding.PKCS1v15()).decode()


def _named_uuid(namespace: str, name: str) -> str:
    return str(uuid.uuid5(_NAMESPACES.get(namespace) or uuid.UUID(namespace), name))


FUNCTIONS = {
    "base64sha256": _hash("sha256", to_base64),
    "base64sha512": _hash("sha512", to_base64),
    "bcrypt": Function(_bcrypt, [STRING], NUMBER, needs_caller=True),
    "filebase64sha256": _file_hash("sha256", to_base64),
    "filebase64sha512": _file_hash("sha512", to_base64),
    "filemd5": _file_hash("md5", bytes.hex),
    "filesha1": _file_hash("sha1", bytes.hex),
    "filesha256": _file_hash("sha256", bytes.hex),
    "filesha512": _file_hash("sha512", bytes.hex),
    "md5": _hash("md5", bytes.hex),
    "rsadecrypt": Function(_rsa_decrypt, [STRING, STRING]),
    "sha1": _hash("sha1", bytes.hex),
    "sha256": _hash("sha256", bytes.hex),
    "sha512": _hash("sha512", bytes.hex),
    "uuid": Function(lambda caller: str(uuid.UUID(bytes=caller.world.random_bytes(16))), needs_caller=True),
    "uuidv5": Function(_named_uuid, [STRING, STRING]),
}
