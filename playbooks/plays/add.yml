---
- name: "{{ lookup('handoff.terraform._play', 'Make the additional machines') }}"
  hosts: "{{ '_handoff_added' if '_handoff_added' in groups else '!all' }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Launch and configure the machine
      ansible.builtin.import_tasks: ../tasks/launch.yml
