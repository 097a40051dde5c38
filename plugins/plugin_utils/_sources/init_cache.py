# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `init` recorded about the backend."""

from __future__ import annotations

import json
import re
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .backends.base import NeedsBinary, backend_class
from .layout import STATE_NAME


class InitCache(NamedTuple):
    type: str
    config: dict[str, Any]
    """The block merged with every `-backend-config`. It has each argument of the backend, null if unset."""
    block_hash: int | None = None

    def is_plainly_in(self, text: str) -> bool:
        """Tell whether a file can be seen to name this state without parsing it. False only means "parse it"."""
        opening = r"cloud\s*\{" if self.type == "cloud" else rf'backend\s+"{re.escape(self.type)}"'
        if "/*" in text or len(re.findall(rf"(?m)^\s*{opening}|\bbackend\b\s*[\"\w]|\bcloud\s*\{{", text)) != 1:
            return False
        return bool(re.search(rf"(?m)^\s*{opening}", text)) and all(
            set(re.findall(rf'(?m)^[^#\n]*?\b{name.rpartition(".")[2]}"?\s*[=:]\s*(.*?)[\s}}]*$', text))
            == ({json.dumps(value)} if value is not None else set())
            for name, value in self._place(self.config).items()
        )

    def differences(self, block: dict[str, Any], unresolved: bool) -> list[str]:
        """Return the arguments, edited since `init`, by which a block of this type names another state."""
        if not unresolved and self._hash(block) == self.block_hash:
            return []  # The block is as it was, so a difference came from -backend-config.
        cached = self._place(self.config)
        return [
            name
            for name, value in self._place(block).items()
            if value != cached[name]
            # An argument that the block lacks came from -backend-config, unless the hash shows that it was there.
            and (value is not None or self._hash(block | {name: cached[name]}) == self.block_hash)
        ]

    def _place(self, config: Mapping[str, Any]) -> dict[str, str | None]:
        try:
            names = backend_class(self.type).PLACE
        except NeedsBinary:
            names = ("bucket", "key", "prefix", "namespace")
        return {name: _text_at(config, name) for name in names}

    def _hash(self, block: Mapping[str, Any]) -> int:
        """Return Terraform's checksum of a block. Where this gets a value wrong, the sum merely fails to match."""
        return zlib.crc32(f"<{_hashed(self.type, None)};{_hashed(block, self.config)};>".encode())


def read_init_cache(data_folder: Path) -> InitCache | None:
    path = data_folder / STATE_NAME
    if not path.is_file():
        return None
    try:
        cache = json.loads(path.read_bytes())
        if store := cache.get("state_store"):
            return InitCache(f"state_store {store['type']}", {})
        backend = cache.get("backend")
        return InitCache(str(backend["type"]), dict(backend["config"]), backend.get("hash")) if backend else None
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise HandoffError(f"The init cache {path} is damaged. Delete it, and run `terraform init` again.") from None


def _text_at(config: Any, name: str) -> str | None:
    for step in name.split("."):
        config = config[0] if isinstance(config, list) and config else config
        config = config.get(step) if isinstance(config, dict) else None
    return None if config is None else str(config)


def _hashed(value: Any, shape: Any) -> str:
    """Return the text that go-cty hashes for a value. `shape` has every attribute that an object can have."""
    if isinstance(value, dict):
        shape = shape if isinstance(shape, dict) else value
        return "<" + "".join(f"{_hashed(value.get(name), shape[name])};" for name in sorted(shape)) + ">"
    if isinstance(value, list):
        return "[" + "".join(f"{_hashed(item, None)};" for item in value) + "]"
    if value is None or isinstance(value, bool):
        return {None: "~", True: "T", False: "F"}[value]
    return json.dumps(value, ensure_ascii=False)
