#!/bin/sh
# Prints a cloud-init document. Each key of the data source's query is a TF_QUERY_ variable.
set -eu

cat <<END
#cloud-config
hostname: $TF_QUERY_HOSTNAME
runcmd:
  - echo "$TF_QUERY_ROLE" > /etc/role && chmod 644 /etc/role
END
