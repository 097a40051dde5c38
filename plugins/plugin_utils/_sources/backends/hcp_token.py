# GNU General Public License v3.0 or later (see LICENSE)
# SPDX-License-Identifier: GPL-3.0-or-later
"""The token for an HCP Terraform host, from where `terraform login` and its users keep it."""

from __future__ import annotations

import os
from pathlib import Path

from ..._common.errors import HandoffError
from ..._configuration.files import read_text
from ..._hcl.parser import parse
from .base import NeedsBinary


def find_token(host: str) -> str:
    for name, value in os.environ.items():
        if value and name.lower().replace("__", "-").replace("_", ".") == f"tf.token.{host}":
            return value
    tokens, helper = [], False
    for path in _configuration_files():
        if "credentials" in (text := read_text(path)):
            file = parse(
                text, f"{path}.json" if text.lstrip().startswith("{") and path.suffix != ".json" else str(path)
            )
            blocks = [block for block in file.blocks("credentials", 1) if block.labels[0].lower() == host]
            tokens += [str(token) for block in blocks if (token := block.literals().get("token"))]
            helper |= bool(file.blocks("credentials_helper", 1))
    if tokens:
        return tokens[-1]
    if helper:
        raise NeedsBinary(f"The token for {host} is kept by a credentials helper.")
    variable = "TF_TOKEN_" + host.replace("-", "__").replace(".", "_")
    raise HandoffError(f"There is no token for {host}. Run `terraform login {host}`, or set {variable}.")


def _configuration_files() -> list[Path]:
    """Return the CLI configuration files that exist. A later one wins over an earlier."""
    if chosen := os.environ.get("TF_CLI_CONFIG_FILE") or os.environ.get("TERRAFORM_CONFIG"):
        paths = [Path(chosen)]
    else:
        home = Path.home()
        opentofu = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config", "opentofu")
        paths = [opentofu / "tofurc", *_in_folder(opentofu), home / ".terraformrc", home / ".tofurc"]
        paths += _in_folder(home / ".terraform.d")
    return [path for path in paths if path.is_file()]


def _in_folder(folder: Path) -> list[Path]:
    return sorted([*folder.glob("*.tfrc"), *folder.glob("*.tfrc.json")])
