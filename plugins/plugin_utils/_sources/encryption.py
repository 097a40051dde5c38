# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""State that OpenTofu encrypted."""

from __future__ import annotations

import hashlib
import json
import os
from base64 import b64decode
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .._common.errors import HandoffError, require_library
from .._configuration.files import read_folder
from .._hcl.blocks import Block
from .._hcl.expressions import Access, Expression, Literal, Name, NotLiteral, literal
from .._hcl.parser import parse
from .backends.base import NeedsBinary, Settings
from .options import SourceOptions

MAX_ROUNDS = 10_000_000
"""The file says how many rounds its key takes, so a ceiling keeps it from stalling us."""
_NONCE_BYTES = 12


class _Declared(NamedTuple):
    """A key provider or a method in the configuration."""

    kind: str
    meta_name: str
    arguments: dict[str, Any]
    unresolved: set[str]
    """The arguments that are expressions."""


def decrypt(envelope: dict[str, Any], settings: Settings, options: SourceOptions) -> bytes:
    """Return the state in an envelope. Raise `NeedsBinary` if only OpenTofu can get the key."""
    aead = require_library("cryptography.hazmat.primitives.ciphers.aead", "cryptography", "An encrypted state")
    invalid_tag = require_library("cryptography.exceptions", "cryptography", "An encrypted state").InvalidTag
    if envelope["encryption_version"] != "v0":
        raise NeedsBinary("Its encryption format is newer than v0.")
    try:
        sealed = b64decode(envelope["encrypted_data"])
        metas = {name: json.loads(b64decode(meta)) or {} for name, meta in (envelope.get("meta") or {}).items()}
        derivations = _derivations(metas)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise HandoffError("Its encryption envelope is damaged. Restore an earlier version of the state.") from None
    declared = _declarations(settings.folder)
    passphrases = [*options.passphrase, *(str(item) for item in _values(declared, "passphrase"))]
    labels = [None, *map(bytes, _values(declared, "aad"))]

    def keys() -> Iterator[bytes]:
        for passphrase in dict.fromkeys(passphrases):
            for digest, salt, rounds, length in derivations:
                yield hashlib.pbkdf2_hmac(digest, passphrase.encode(), salt, rounds, length)
        for name, meta in metas.items():
            if "ciphertext_blob" in meta:
                provider = next((item for item in declared if item.meta_name == name), _Declared("", "", {}, set()))
                yield _ask_kms(meta["ciphertext_blob"], provider, settings, options.request_timeout)

    for key in keys():
        for label in labels:
            with suppress(invalid_tag):
                return bytes(aead.AESGCM(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], label))
    raise _failure(declared, bool(derivations), bool(passphrases))


def _failure(declared: list[_Declared], by_passphrase: bool, tried: bool) -> HandoffError:
    foreign = [item for item in declared if item.kind not in ("pbkdf2", "aws_kms", "aes_gcm", "unencrypted")]
    if not by_passphrase or foreign or any(item.unresolved & {"chain", "aad"} for item in declared):
        return NeedsBinary("Its key provider or method is not one that is read directly.")
    if tried:
        return HandoffError(
            "The passphrase is wrong, or the method has an aad that neither the project nor TF_ENCRYPTION declares."
        )
    error = NeedsBinary if any("passphrase" in item.unresolved for item in declared) else HandoffError
    return error("OpenTofu encrypted it, and no passphrase is known. Give passphrase, or set TF_ENCRYPTION.")


def _derivations(metas: dict[str, Any]) -> list[tuple[str, bytes, int, int]]:
    """Return the PBKDF2 parameters. An alias can give a provider any name, so it is known by its fields."""
    found = [
        (meta["hash_function"], b64decode(meta["salt"]), int(meta["iterations"]), int(meta["key_length"]))
        for meta in metas.values()
        if "salt" in meta
    ]
    if any(
        digest not in ("sha256", "sha512") or rounds < 1 or size not in (16, 24, 32)
        for digest, _, rounds, size in found
    ):
        raise ValueError("unusable parameters")
    if (total := sum(rounds for _, _, rounds, _ in found)) > MAX_ROUNDS:
        raise HandoffError(f"Its key takes {total:,} rounds to derive, and the limit is {MAX_ROUNDS:,}.")
    return found


def _declarations(folder: Path) -> list[_Declared]:
    """Return the project's key providers and methods, with those of TF_ENCRYPTION merged over them."""
    files = read_folder(folder, tofu=True).files("terraform", "key_provider")
    bodies = [body for file in files for top in file.blocks("terraform") for body in top.blocks("encryption")]
    if text := os.environ.get("TF_ENCRYPTION", "").strip():
        bodies.append(parse(text, "TF_ENCRYPTION.json" if text.startswith("{") else "TF_ENCRYPTION"))
    blocks: dict[tuple[str, ...], Block] = {}
    for body in bodies:
        for role in ("key_provider", "method"):
            for block in body.blocks(role, 2):
                name = (role, *block.labels)
                blocks[name] = blocks[name].overridden_by(block) if name in blocks else block
    declared = []
    for name, block in blocks.items():
        arguments = {}
        for argument, expression in block.arguments.items():
            with suppress(NotLiteral):
                arguments[argument] = _value(expression)
        unresolved = block.arguments.keys() - arguments.keys() | arguments.keys() & {"chain"}
        alias = arguments.get("encrypted_metadata_alias")
        declared.append(_Declared(name[1], alias or ".".join(name), arguments, unresolved))
    return declared


def _value(expression: Expression) -> Any:
    """Evaluate a literal, or a variable that the environment sets, as is usual for a passphrase."""
    match expression:
        case Access(target=Name(name="var"), key=Literal(value=name)) if f"TF_VAR_{name}" in os.environ:
            return os.environ[f"TF_VAR_{name}"]
    return literal(expression)


def _values(declared: list[_Declared], name: str) -> list[Any]:
    return [item.arguments[name] for item in declared if item.arguments.get(name)]


def _ask_kms(blob: str, provider: _Declared, settings: Settings, timeout: float) -> bytes:
    from .._aws.session import aws_errors
    from .arguments import Arguments
    from .aws_login import AwsLogin

    if unresolved := provider.unresolved - {"kms_key_id", "key_spec"}:
        raise NeedsBinary(f"The aws_kms key provider has an expression in {' and '.join(sorted(unresolved))}.")
    arguments = Arguments(provider.arguments, settings.folder)
    login = AwsLogin(arguments, timeout, settings.role)
    endpoint, context = login.endpoint("kms", "kms_endpoint"), arguments.mapping("encryption_context")
    arguments.ignore("encrypted_metadata_alias key_spec kms_key_id")
    arguments.finish("the aws_kms key provider")
    with aws_errors("get its key from AWS KMS"):
        client = login.connect().client("kms", endpoint=endpoint, **login.config)
        return bytes(client.decrypt(CiphertextBlob=b64decode(blob), EncryptionContext=context)["Plaintext"])
