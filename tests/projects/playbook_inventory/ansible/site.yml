---
- name: Set up
  hosts: all
  gather_facts: false
  roles: [note]
