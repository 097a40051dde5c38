---
- name: Launch the machine
  ansible.builtin.import_role:
    name: handoff.terraform.launch
    rolespec_validate: false

- name: Configure the machine
  ansible.builtin.import_tasks: configure_in_batch.yml
  when: not ansible_check_mode

- name: Give it its traffic
  ansible.builtin.import_role:
    name: handoff.terraform.switch
    rolespec_validate: false

- name: Retire any old machine
  ansible.builtin.import_role:
    name: handoff.terraform.retire
    rolespec_validate: false
