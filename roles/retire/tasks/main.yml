---
- name: Run the handlers of the new machine
  ansible.builtin.meta: flush_handlers

- name: Run the destroy-time tasks
  ansible.builtin.include_tasks: old_machine.yml
  when: not ansible_check_mode and handoff_destroy_tasks | default([], true) | length > 0

- name: Note that the new machine serves
  handoff.terraform._deploy:
    step: arrive
    role: retire
  register: _handoff_arrival # noqa: var-naming[no-role-prefix]
  when: not ansible_check_mode

- name: Retire any old machines
  handoff.terraform._deploy:
    step: retire
  register: _handoff_retire # noqa: var-naming[no-role-prefix]
  when: not ansible_check_mode

- name: Use the machine's new address, if it has one
  ansible.builtin.include_tasks: ../../switch/tasks/follow.yml
  when: _handoff_retire.readdressed | default(false)
