---
# The role launch ends with these tasks too.
- name: Read the new state
  ansible.builtin.meta: refresh_inventory

# This is no part of the wait, since a bastion's old key must be forgotten before any host logs in through it.
- name: Turn to the new machine
  handoff.terraform._deploy:
    step: return
  register: _handoff_return # noqa: var-naming[no-role-prefix]
  when: not ansible_check_mode

- name: Wait for the new machine
  handoff.terraform.wait_for_machine:
    timeout: "{{ handoff_timeout | default('5m') }}"
    cloud_init: "{{ handoff_cloud_init | default(true) }}"
  register: _handoff_answer # noqa: var-naming[no-role-prefix]
  when: not ansible_check_mode and _handoff_return.is_machine | default(false) and handoff_wait | default(true) | bool
  # A play may put up with an old machine that is dead. A new one that is must stop the roll.
  ignore_errors: false
  ignore_unreachable: false

- name: Gather its facts
  ansible.builtin.gather_facts:
  when: _handoff_arrival.has_facts | default(false)
