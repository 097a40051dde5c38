plugin: handoff.terraform.inventory
missing_state: empty
host_keys: per_machine
machine_types:
  terraform_data:
    name: input.name
    private_ip: input.address
