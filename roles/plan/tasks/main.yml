---
- name: Add handoff_inventory
  ansible.builtin.import_tasks: inventory.yml

- name: Make the plan
  handoff.terraform._deploy:
    step: plan
  register: handoff_plan # noqa: var-naming[no-role-prefix]
  run_once: true # noqa: run-once[task]

- name: Show the plan
  ansible.builtin.debug:
    msg: "{{ handoff_plan.summary }}"
  run_once: true # noqa: run-once[task]

- name: Fill the groups
  ansible.builtin.meta: refresh_inventory
