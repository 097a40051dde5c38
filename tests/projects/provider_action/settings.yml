---
ansible_host_key_checking: false
ansible_ssh_extra_args: -o UserKnownHostsFile=/dev/null
