---
# This ends each play that has the role handoff.terraform.launch, and not the role retire.
- name: Switch and retire
  ansible.builtin.import_role:
    name: handoff.terraform.retire
    rolespec_validate: false
  tags: [always]
