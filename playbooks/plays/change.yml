---
- name: "{{ lookup('handoff.terraform._play', 'Plan') }}"
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Check the settings
      ansible.builtin.import_tasks: ../tasks/check.yml
      vars:
        _handoff_playbook: "{{ 'destroy' if _handoff_destroy | default(false) else 'deploy' }}"
        _handoff_stage: before_plan

    - name: Make the plan
      handoff.terraform._deploy:
        step: plan
        destroy: "{{ _handoff_destroy | default(false) }}"
      register: handoff_plan

    - name: Run the controller's destroy-time tasks
      ansible.builtin.import_tasks: ../tasks/include_files.yml
      vars:
        _handoff_files: "{{ handoff_controller_destroy_tasks | default([]) }}"
      when: handoff_plan.destroying | length > 0

- name: "{{ lookup('handoff.terraform._play', 'Prepare the machines that are about to go') }}"
  hosts: terraform
  gather_facts: false
  tasks:
    - name: Fail if --limit left out the plan
      ansible.builtin.fail:
        msg: Nothing was planned or applied. Add localhost to --limit.
      when: hostvars.localhost.handoff_plan is not defined

    - name: Shut down properly
      when: inventory_hostname in hostvars.localhost.handoff_plan.doomed
      block:
        - name: Run the destroy-time tasks
          ansible.builtin.import_tasks: ../tasks/include_files.yml
          vars:
            _handoff_files: "{{ handoff_destroy_tasks | default([]) }}"

        - name: Let the apply go on
          ansible.builtin.set_fact:
            handoff_ready_to_destroy: true

- name: "{{ lookup('handoff.terraform._play', 'Apply') }}"
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Apply the plan
      handoff.terraform._deploy:
        step: apply
        destroy: "{{ _handoff_destroy | default(false) }}"
      register: handoff_applied
      when: not ansible_check_mode
