---
# Runs the destroy-time tasks, then destroys everything. It needs `-e handoff_confirm_destroy=true`.
- name: Destroy the infrastructure
  ansible.builtin.import_playbook: plays/change.yml
  vars:
    _handoff_destroy: true
