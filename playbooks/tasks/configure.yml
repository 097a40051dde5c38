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

- name: Find the roles
  handoff.terraform._roles:
    roles: "{{ handoff_roles | default({}) }}"
  register: _handoff_roles
  when: handoff_roles is defined or handoff_check_tasks is defined
  tags: [always]

# Every host enters every turn, which keeps the roles in the user's order.
- name: Apply the roles
  ansible.builtin.include_tasks: "{{ _handoff_roles.tasks }}/turn.yml"
  loop: "{{ range(_handoff_roles.turns | default([]) | length) | list }}"
  loop_control:
    loop_var: _handoff_position
    label: "{{ _handoff_roles.turns[_handoff_position].label }}"
  when: _handoff_roles.turns is defined
  tags: [always]

- name: Run the tasks
  ansible.builtin.import_tasks: include_files.yml
  vars:
    _handoff_files: "{{ handoff_tasks | default([]) }}"

- name: Run the handlers
  ansible.builtin.meta: flush_handlers

- name: Check the machine
  ansible.builtin.include_role:
    name: "{{ _handoff_roles.defaults }}"
    tasks_from: include_files
  vars:
    _handoff_files: "{{ handoff_check_tasks }}"
  when: handoff_check_tasks is defined
  tags: [always]
