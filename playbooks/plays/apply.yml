---
- name: "{{ lookup('handoff.terraform._play', 'Prepare the machines that are about to go') }}"
  hosts: "{{ 'tf_destroying:tf_replacing' if 'tf_replacing' in groups else 'terraform' }}"
  gather_facts: false
  tasks:
    - name: Fail if --limit left out the plan
      ansible.builtin.fail:
        msg: Nothing was planned or applied. Add localhost to --limit.
      when: hostvars.localhost.handoff_plan is not defined

    - name: Run the destroy-time tasks
      ansible.builtin.import_tasks: ../tasks/include_files.yml
      vars:
        _handoff_files: "{{ handoff_destroy_tasks | default([]) }}"
      when: "'_handoff_doomed' in group_names"

- name: "{{ lookup('handoff.terraform._play', 'Apply') }}"
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Apply
      ansible.builtin.import_role:
        name: handoff.terraform.apply
        rolespec_validate: false
