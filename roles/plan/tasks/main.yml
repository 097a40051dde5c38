---
- name: Add handoff_inventory
  ansible.builtin.import_tasks: inventory.yml

- name: Make the plan
  handoff.terraform._deploy:
    step: plan
  register: handoff_plan # noqa: var-naming[no-role-prefix]
  run_once: true # noqa: run-once[task]

# The name fills the groups, and the task reports a failure.
- name: Show the plan{{ lookup('handoff.terraform._inventory') }}
  handoff.terraform._deploy:
    step: show
  run_once: true # noqa: run-once[task]

- name: End here if only the plan is wanted
  ansible.builtin.meta: end_play
  when: handoff_plan.plan_only | default(false)
