---
# Says what `deploy` would do to which host, and changes nothing. Its variables are in docs/deploying.md.
- name: Plan
  ansible.builtin.import_playbook: plays/plan.yml
  vars:
    _handoff_playbook: plan
