---
- name: Take a note
  hosts: "{{ target }}"
  gather_facts: false
  tasks:
    - name: Write what the play sees
      ansible.builtin.raw: echo {{ word }} {{ lookup('env', 'PLACE') }} {{ earlier is defined }} >> {{ playbook_dir | quote }}/../out/log
      changed_when: true
      register: earlier
