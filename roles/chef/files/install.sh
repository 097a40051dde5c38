#!/bin/sh
set -e
installer=$(mktemp)
trap 'rm -f "$installer"' EXIT
curl -fsSL --proto-redir =https -o "$installer" "$INSTALLER_URL"
bash "$installer" -v "$INSTALLER_VERSION" -c "$INSTALLER_CHANNEL"
