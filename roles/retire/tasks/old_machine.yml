---
- name: Leave the new machine
  handoff.terraform._deploy:
    step: arrive
    role: leave
  register: _handoff_arrival # noqa: var-naming[no-role-prefix]
  tags: [always]

- name: Turn to the old machine
  handoff.terraform._deploy:
    step: leave
  register: _handoff_leave # noqa: var-naming[no-role-prefix]
  tags: [always]

- name: Read the old machine
  ansible.builtin.meta: refresh_inventory
  tags: [always]

- name: Run the destroy-time tasks
  ansible.builtin.import_tasks: ../../../playbooks/tasks/include_files.yml
  vars:
    _handoff_files: "{{ handoff_destroy_tasks }}"
  when: inventory_hostname in _handoff_leave.leaving and not tf_tainted | default(false)

- name: Run their handlers
  ansible.builtin.meta: flush_handlers
  tags: [always]
