---
# These come before all other tasks of a play that has the role handoff.terraform.replace.
- name: Judge the last batch, and plan this one
  handoff.terraform._deploy:
    step: open
  register: _handoff_batch
  run_once: true # noqa: run-once[task]
  ignore_errors: false
  tags: [always]

- name: Update the groups
  ansible.builtin.meta: refresh_inventory
  tags: [always]
