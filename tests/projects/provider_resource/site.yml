---
- name: Set up
  hosts: web
  gather_facts: false
  tasks:
    - name: Write what the play sees
      ansible.builtin.raw: echo {{ word }} {{ hostname | default('') }} {{ group_names | join(',') }} {{ groups.all | length }} >> log
      changed_when: true
      tags: wanted

    - name: Be skipped
      ansible.builtin.raw: echo not skipped >> log
      changed_when: true
