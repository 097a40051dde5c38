#!/bin/sh
set -e
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
if [ -n "$INSTALLER_CA" ]; then
    printf '%s\n' "$INSTALLER_CA" > "$folder/ca.pem"
    set -- --cacert "$folder/ca.pem"
fi
curl -fsSL --proto-redir =https "$@" -o "$folder/install" "$INSTALLER_URL"
if [ "$INSTALLER_EDITION" = enterprise ]; then
    bash "$folder/install" --puppet-service-ensure stopped
else
    bash "$folder/install"
fi
