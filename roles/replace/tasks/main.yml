---
# Otherwise a drain that ends in a handler, such as a reload of the load balancer, would take effect too late.
- name: Run the handlers of the drain
  ansible.builtin.meta: flush_handlers

# The private steps write one file, so the hosts take them in turn.
- name: Leave the old machine
  handoff.terraform._deploy:
    step: arrive
  register: _handoff_old_machine # noqa: var-naming[no-role-prefix]
  throttle: 1
  when: not ansible_check_mode

- name: Replace the batch
  handoff.terraform._deploy:
    step: replace
  register: handoff_batch # noqa: var-naming[no-role-prefix]
  throttle: 1
  when: not ansible_check_mode

- name: Read the new state
  ansible.builtin.meta: refresh_inventory

- name: Turn to the new machine
  handoff.terraform._deploy:
    step: return
  throttle: 1
  when: not ansible_check_mode

- name: Wait for the new machine
  handoff.terraform.wait_for_machine:
    timeout: "{{ handoff_timeout | default('5m') }}"
    cloud_init: "{{ handoff_cloud_init | default(true) }}"
  when: not ansible_check_mode and handoff_wait | default(true) | bool
  # A play may put up with an old machine that is dead. A new one that is must stop the roll.
  ignore_errors: false
  ignore_unreachable: false

- name: Gather its facts
  ansible.builtin.gather_facts:
  when: _handoff_old_machine.has_facts | default(false)
