---
# What is done to each machine. A machine of a rolling deployment comes here twice.
- name: Wait for the machine
  handoff.terraform.wait_for_machine:
    timeout: "{{ handoff_timeout | default('5m') }}"
    cloud_init: "{{ handoff_cloud_init | default(true) }}"
  when: handoff_wait | default(true) | bool
  tags: [always]

# Unless facts are asked for, a machine without Python is no failure.
- name: Gather facts
  ansible.builtin.setup:
  register: _handoff_facts
  failed_when: _handoff_facts is failed and handoff_gather_facts is defined
  when: handoff_gather_facts | default(handoff_roles is defined or handoff_tasks is defined) | bool
  tags: [always]

# Every host enters every group's turn, which keeps the groups in the user's order.
- name: Apply the roles
  ansible.builtin.include_tasks: roles_of_group.yml
  vars:
    _handoff_groups: "{{ handoff_roles | default({}) | dict2items }}"
  loop: "{{ _handoff_groups }}"
  loop_control:
    loop_var: _handoff_group
    index_var: _handoff_turn
    label: "{{ _handoff_group.key }}"
  tags: [always]

- name: Run the tasks
  ansible.builtin.include_tasks: include_files.yml
  vars:
    _handoff_files: "{{ handoff_tasks }}"
  when: handoff_tasks is defined
  tags: [always]

- name: Run the handlers
  ansible.builtin.meta: flush_handlers

- name: Check the machine
  ansible.builtin.include_tasks: include_files.yml
  vars:
    _handoff_files: "{{ handoff_check_tasks }}"
  when: handoff_check_tasks is defined
  tags: [always]

- name: Note that the machine is configured
  ansible.builtin.set_fact:
    handoff_configured: true
