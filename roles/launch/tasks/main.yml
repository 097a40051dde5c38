---
- name: Run pending handlers
  ansible.builtin.meta: flush_handlers

- name: Note that the host's turn has come
  handoff.terraform._deploy:
    step: arrive
    role: launch
  register: _handoff_arrival # noqa: var-naming[no-role-prefix]
  when: not ansible_check_mode

- name: Launch the batch
  handoff.terraform._deploy:
    step: launch
  register: handoff_batch # noqa: var-naming[no-role-prefix]
  when: not ansible_check_mode

- name: Turn to the new machine
  ansible.builtin.import_tasks: ../../replace/tasks/new_machine.yml
