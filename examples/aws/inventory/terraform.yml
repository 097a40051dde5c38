---
plugin: handoff.terraform.inventory
project_path: ../terraform
missing_state: empty
host_keys: per_machine
