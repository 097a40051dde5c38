---
- name: Run the handlers of the new machine
  ansible.builtin.meta: flush_handlers

- name: Note that the new machine is ready
  handoff.terraform._deploy:
    step: arrive
    role: switch
  register: _handoff_arrival # noqa: var-naming[no-role-prefix]
  when: not ansible_check_mode

- name: Give the batch its traffic
  handoff.terraform._deploy:
    step: switch
  register: _handoff_switch # noqa: var-naming[no-role-prefix]
  when: not ansible_check_mode

# A floating address may have moved to the new machine.
- name: Use the machine's new address, if it has one
  ansible.builtin.include_tasks: follow.yml
  when: _handoff_switch.readdressed | default(false)
