---
plugin: handoff.terraform.inventory
missing_state: empty
connect_via: [private_ip]
host_keys: per_machine
