---
# Runs the playbooks that the include_playbook tasks of the play before it have named, one after another.
- name: Run the included playbooks
  hosts: "{{ lookup('handoff.terraform._included', 'schedule') }}"
  gather_facts: false
