#!/bin/sh
record install-puppet "$@"
mkdir -p /opt/puppetlabs/bin
ln -s /opt/puppet /opt/puppetlabs/bin/puppet
