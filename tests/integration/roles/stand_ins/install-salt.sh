#!/bin/sh
record install-salt "$@"
ln -s /opt/salt-call /usr/local/bin/salt-call
