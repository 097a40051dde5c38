param($PuppetServiceEnsure)
record install-puppet $PuppetServiceEnsure
ln -s /opt/puppet /usr/local/bin/puppet
