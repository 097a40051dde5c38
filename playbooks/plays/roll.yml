---
- name: "{{ lookup('handoff.terraform._play', 'Launch the machines that are create_before_destroy') }}"
  hosts: "{{ '_handoff_launched' if '_handoff_launched' in groups else '!all' }}"
  serial: "{{ hostvars.localhost._handoff_roll.serial | default(0) }}"
  gather_facts: false
  strategy: ansible.builtin.linear
  tasks:
    - name: Launch and configure the machine
      ansible.builtin.import_tasks: ../tasks/launch.yml

- name: "{{ lookup('handoff.terraform._play', 'Replace the machines in batches') }}"
  hosts: "{{ hostvars.localhost._handoff_roll.hosts | default('!all') }}"
  serial: "{{ hostvars.localhost._handoff_roll.serial | default(0) }}"
  gather_facts: false
  tasks:
    # A machine that has never been configured may lack what these tasks want to stop.
    - name: Run the destroy-time tasks # noqa: ignore-errors
      ansible.builtin.import_tasks: ../tasks/include_files.yml
      vars:
        _handoff_files: "{{ handoff_destroy_tasks | default([]) }}"
      when: "'_handoff_doomed' in group_names"
      ignore_errors: "{{ 'tf_created' in group_names }}"

    - name: Replace the machine
      ansible.builtin.import_role:
        name: handoff.terraform.replace
        rolespec_validate: false

    - name: Configure the machine
      ansible.builtin.import_tasks: ../tasks/configure_in_batch.yml
      when: not ansible_check_mode
