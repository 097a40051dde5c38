---
plugin: handoff.terraform.inventory
project_path: ../terraform
missing_state: empty
host_keys: per_machine

# Only the lab needs this. The machines of a real cloud are known already.
machine_types:
  terraform_data: {name: input.name, private_ip: input.address, tags: input.tags, skip_if: input.balancer}
