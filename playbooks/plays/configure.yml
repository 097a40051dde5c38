---
- name: "{{ lookup('handoff.terraform._play', 'Configure the machines') }}"
  hosts: "{{ 'terraform' if 'terraform' in groups else 'all' }}"
  gather_facts: false
  tasks:
    - name: Configure the machine
      ansible.builtin.import_tasks: ../tasks/configure.yml
