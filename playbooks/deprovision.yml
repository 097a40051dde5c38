---
# Runs the destroy-time steps that the converter wrote. It belongs between the plan and the apply.
- name: "{{ lookup('handoff.terraform._play', 'Find the converted destroy-time steps') }}"
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Find the instances that have some
      handoff.terraform._deprovision:
        step: find
      register: _handoff_leaving

    - name: Add the hosts that the inventory lacks
      ansible.builtin.add_host:
        name: "{{ item.name }}"
        ansible_host: "{{ item.ansible_host }}"
        tf_address: "{{ item.tf_address }}"
        tf_id: "{{ item.tf_id }}"
        tf_source: "{{ item.tf_source }}"
        tf_workspace: "{{ item.tf_workspace }}"
      loop: "{{ _handoff_leaving.added }}"
      changed_when: false

- name: "{{ lookup('handoff.terraform._play', 'Run the converted destroy-time steps') }}"
  hosts: "{{ hostvars.localhost._handoff_leaving.instances | default([]) | list or '!all' }}"
  # Each stage is a batch.
  serial: "{{ hostvars.localhost._handoff_leaving.batches | default([]) }}"
  strategy: ansible.builtin.host_pinned
  gather_facts: false
  tasks:
    - name: See that the earlier stages have finished
      handoff.terraform._deprovision:
        step: start
      register: tf_instance

    - name: Run the instance's steps
      ansible.builtin.include_tasks: "{{ tf_instance.tasks }}"

    - name: Let the instance go
      ansible.builtin.set_fact:
        _handoff_deprovisioned: true

- name: "{{ lookup('handoff.terraform._play', 'Check the converted destroy-time steps') }}"
  hosts: "{{ 'localhost' if hostvars.localhost._handoff_leaving.instances | default([]) else '!all' }}"
  gather_facts: false
  tasks:
    - name: Stop unless all have finished
      handoff.terraform._deprovision:
        step: finish
