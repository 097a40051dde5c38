#!/bin/sh
record install-chef "$@" "proxy=$https_proxy"
mkdir -p /opt/chef/embedded/bin
cp /opt/stand_ins/knife /opt/stand_ins/chef-client /usr/local/bin
printf '#!/bin/sh\nrecord gem "$@"\n' > /opt/chef/embedded/bin/gem
chmod +x /opt/chef/embedded/bin/gem
