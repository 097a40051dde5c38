---
- name: Set up
  hosts: all
  gather_facts: false
  vars:
    number: overridden
  tasks:
    - name: Write what the play sees
      ansible.builtin.raw: echo {{ number }} {{ inventory_hostname }} of {{ groups.all | join(',') }} >> log
      changed_when: true
      run_once: true
