---
# Refuses what the shipped playbooks would ignore, or find out too late. docs/playbooks.md has the list.
- name: Check the variables, roles and groups
  handoff.terraform._check:
    playbook: "{{ _handoff_playbook | default('deploy') }}"
    stage: "{{ _handoff_stage }}"
  tags: [always]
