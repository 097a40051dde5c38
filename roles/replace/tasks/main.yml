---
# Otherwise a drain that ends in a handler, such as a reload of the load balancer, would take effect too late.
- name: Run the handlers of the drain
  ansible.builtin.meta: flush_handlers

- name: Leave the old machine
  handoff.terraform._deploy:
    step: arrive
    role: replace
  register: _handoff_arrival # noqa: var-naming[no-role-prefix]
  when: not ansible_check_mode

- name: Replace the batch
  handoff.terraform._deploy:
    step: replace
  register: handoff_batch # noqa: var-naming[no-role-prefix]
  when: not ansible_check_mode

- name: Turn to the new machine
  ansible.builtin.import_tasks: new_machine.yml
