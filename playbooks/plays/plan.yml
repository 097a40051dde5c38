---
- name: "{{ lookup('handoff.terraform._play', 'Plan') }}"
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Add handoff_inventory
      ansible.builtin.import_role:
        name: handoff.terraform.plan
        tasks_from: inventory
        rolespec_validate: false

    - name: Check the settings
      ansible.builtin.import_tasks: ../tasks/check.yml
      vars:
        _handoff_stage: before_plan

    - name: Fail if a variable contradicts the playbook
      ansible.builtin.fail:
        msg: The playbook {{ _handoff_playbook }} does not read handoff_destroy. Leave it out, and choose deploy or destroy.
      when: _handoff_playbook != 'plan' and handoff_destroy | default(false) | bool != (_handoff_playbook == 'destroy')

    # A play's `hosts` and `serial` cannot read group_vars, but they can read the facts of localhost.
    - name: Note the size of the batches
      ansible.builtin.set_fact:
        _handoff_roll:
          hosts: "{{ ['tf_replacing', 'tf_updating'] if handoff_roll_updates | default(false) | bool else ['tf_replacing'] }}"
          serial: "{{ handoff_serial.split(',') | map('trim') | list if handoff_serial is string else handoff_serial }}"
      when: handoff_serial | default('', true) != ''

    - name: Plan
      ansible.builtin.import_role:
        name: handoff.terraform.plan
        rolespec_validate: false

    # This task and the next run under any --tags, and then there is no plan.
    - name: Check the groups
      ansible.builtin.import_tasks: ../tasks/check.yml
      vars:
        _handoff_stage: planned
      when: _handoff_playbook != 'destroy' and handoff_plan is defined

    - name: Run the controller's destroy-time tasks
      ansible.builtin.import_tasks: ../tasks/include_files.yml
      vars:
        _handoff_files: "{{ handoff_controller_destroy_tasks | default([]) }}"
      when: _handoff_playbook != 'plan' and handoff_plan.destroying | default([]) | length > 0
