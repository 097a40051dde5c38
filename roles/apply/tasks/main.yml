---
- name: Apply the plan
  handoff.terraform._deploy:
    step: apply
  register: handoff_applied # noqa: var-naming[no-role-prefix]
  run_once: true # noqa: run-once[task]
  when: not ansible_check_mode

- name: Read the new state
  ansible.builtin.meta: refresh_inventory

- name: Find the new machines
  handoff.terraform._deploy:
    step: read
  run_once: true # noqa: run-once[task]
  when: not ansible_check_mode
