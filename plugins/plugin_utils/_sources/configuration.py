# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The backend as the configuration files declare it."""

from __future__ import annotations

import os
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from .._common.errors import HandoffError
from .._common.log import Log
from .._configuration.files import configuration_files, is_override, parse_file, reads_tofu_files
from .._hcl.expressions import NotLiteral, literal
from .._hcl.parser import parse
from .arguments import how_to_supply
from .init_cache import InitCache


class BackendBlock(NamedTuple):
    """A `backend` or `cloud` block. A project without one declares local state."""

    type: str = "local"
    arguments: dict[str, Any] = {}  # noqa: RUF012 (never changed)
    unresolved: tuple[str, ...] = ()
    """The arguments that are expressions, which only OpenTofu can evaluate."""
    where: str = ""


def read_arguments(paths: list[Path]) -> dict[str, Any]:
    """Return the arguments in files for `-backend-config`."""
    return {name: value for path in paths for name, value in parse_file(path).literals().items()}


def arguments_from_environment(folder: Path) -> dict[str, Any]:
    """Return the arguments that `init` would take from `-backend-config` in its environment variables."""
    arguments: dict[str, Any] = {}
    for variable in ("TF_CLI_ARGS_init", "TF_CLI_ARGS"):
        for item in _backend_config_flags(variable):
            name, is_pair, text = item.partition("=")
            if not is_pair:
                arguments |= read_arguments([folder / item])
            # Terraform reads the value as HCL if the argument is a list or a map. Google's credentials are JSON text.
            elif text.lstrip().startswith(("[", "{")) and name not in ("credentials", "password"):
                arguments |= parse(item, variable).literals()
            else:
                arguments[name] = text
    return arguments


def _backend_config_flags(variable: str) -> list[str]:
    try:
        words = iter(shlex.split(os.environ.get(variable, "")))
    except ValueError:
        raise HandoffError(f"{variable} has an unclosed quote, so Terraform cannot read it either.") from None
    items = []
    for word in words:
        flag, has_value, value = word.partition("=")
        if flag in ("-backend-config", "--backend-config"):
            items.append(value if has_value else next(words, ""))
    return [item for item in items if item]


def declared_backend(
    folder: Path, files: list[Path], given: dict[str, Any], binary_path: str | None
) -> tuple[str, dict[str, Any]]:
    """Return the type and arguments that `init` would record. `files` are those that may hold a block."""
    block = _declaration(folder, files, tofu=reads_tofu_files(folder, binary_path))
    flags = arguments_from_environment(folder) if block.where and block.type != "cloud" else {}
    if unresolved := [name for name in block.unresolved if name not in flags | given]:
        raise HandoffError(
            f"The backend at {block.where} has an expression in {' and '.join(unresolved)}, and the project is not "
            f"initialised. {how_to_supply(unresolved)}"
        )
    return block.type, block.arguments | flags


def check_cache(
    folder: Path, files: list[Path], cache: InitCache, given: dict[str, Any], binary_path: str | None, log: Log
) -> None:
    """Raise if the configuration, edited since `init`, names another state than the cache does."""
    try:
        block = _declaration(folder, files, tofu=reads_tofu_files(folder, binary_path))
        change = _change(block, cache, given)
        # Terraform does not see .tofu files, so unless the program is named, they may or may not have counted.
        if not change or (
            not binary_path
            and _has_tofu_files(folder)
            and not _change(_declaration(folder, files, tofu=False), cache, given)
        ):
            return
    except HandoffError as error:
        log.warning(f"{error} The backend is taken from the init cache of {folder}, unchecked.")
        return
    raise HandoffError(
        f"The init cache and the configuration of {folder} name different states, so neither is read: {change}. "
        "Run `terraform init` there, with -migrate-state or -reconfigure, or give backend_type and backend_config."
    )


def _has_tofu_files(folder: Path) -> bool:
    return any(folder.glob("*.tofu*"))


def _change(block: BackendBlock, cache: InitCache, given: dict[str, Any]) -> str:
    """Say how the block names another state than the cache, or return empty text if it does not."""
    if not block.where:
        unmoved = cache.type == "local" and not any(cache.config.values())
        return "" if unmoved else f"the cache has the {cache.type} backend, and the configuration has no block"
    if block.type != cache.type:
        return f"the cache has the {cache.type} backend, and {block.where} has {block.type}"
    names = [name for name in cache.differences(block.arguments, bool(block.unresolved)) if name not in given]
    return f"{' and '.join(names)} changed at {block.where}" if names else ""


def _declaration(folder: Path, files: list[Path], *, tofu: bool) -> BackendBlock:
    """Return the block that counts. One in an override file replaces the earlier one whole."""
    found = BackendBlock()
    for path in filter(files.__contains__, configuration_files(folder, tofu=tofu)):
        for top in parse_file(path, only=("terraform",)).blocks("terraform"):
            for block in [*top.blocks("backend", 1), *top.blocks("cloud")]:
                if found.where and not is_override(path):
                    raise HandoffError(f"{found.where} and {block.span.where} both declare a backend. Remove one.")
                arguments = {}
                for name, expression in block.arguments.items():
                    with suppress(NotLiteral):
                        arguments[name] = literal(expression)
                unresolved = tuple(sorted(block.arguments.keys() - arguments.keys()))
                found = BackendBlock(
                    block.labels[0] if block.labels else "cloud", arguments, unresolved, block.span.where
                )
    return found
