---
# The values that the steps use.
# yamllint disable rule:line-length

# For the deploy playbook. Each step waits for its own login.
handoff_wait: false

# var.port, main.tf:1
var_port: 22

# var.user, main.tf:2
var_user: deploy

# var.key_file, main.tf:3
var_key_file: ~/.ssh/deploy

# the Terraform folder, found from the first -i
project_dir: "{{ ansible_inventory_sources | first | dirname }}"

# local.shop, main.tf:6
local_shop: SHOP

# If you delete a null_resource or terraform_data, list its address here. Else its steps are skipped.
deleted_resources: []

# where the state is; keep it the same as in terraform.yml
terraform_state:
  project_path: "{{ project_dir }}"

# terraform.workspace
terraform_workspace: "{{ terraform_state.workspace | default(lookup('ansible.builtin.env', 'TF_WORKSPACE')) or lookup('ansible.builtin.file', project_dir ~ '/.terraform/environment', errors='ignore') or 'default' }}"

# null_resource.announce.id, from state
null_resource_announce_id: "{{ lookup('handoff.terraform.resource', 'null_resource.announce', attribute='id', default=terraform_workspace if 'null_resource.announce' in deleted_resources else '', **terraform_state) }}"

# null_resource.announce.triggers, main.tf:38
null_resource_announce_triggers:
  shop: "{{ local_shop }}"

# aws_instance.web, from state
aws_instance_web: "{{ query('handoff.terraform.resource', 'aws_instance.web', default=[], include_sensitive=true, **terraform_state) }}"
