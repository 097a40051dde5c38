---
# Runs the destroy-time tasks, then destroys everything. It needs `-e handoff_confirm_destroy=true`.
- name: Plan
  ansible.builtin.import_playbook: plays/plan.yml
  vars:
    _handoff_playbook: destroy
    handoff_destroy: true

- name: Run the converted destroy-time steps
  ansible.builtin.import_playbook: deprovision.yml

- name: Destroy the infrastructure
  ansible.builtin.import_playbook: plays/apply.yml
