plugin: handoff.terraform.inventory
state_file: estate.tfstate
hostnames: [tag:Name, private_ip]
connect_via: [private_ip, public_ip]
group_by: [type, resource, module, zone, workspace]
groups_from_tags: [Role]
attributes: [instance_type]
keyed_groups:
  - key: instance_type
    prefix: size
groups:
  public: tf_public_ip is defined
compose:
  ansible_user: "'ubuntu'"
