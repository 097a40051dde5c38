---
- name: Take a note
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Write the word
      ansible.builtin.raw: echo {{ word }} >> {{ playbook_dir | quote }}/out/log
      changed_when: true
