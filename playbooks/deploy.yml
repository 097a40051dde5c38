---
# From nothing to configured machines. Its variables are in docs/deploying.md.
- name: Plan
  ansible.builtin.import_playbook: plays/plan.yml
  vars:
    _handoff_playbook: deploy

- name: Make the additional machines first
  ansible.builtin.import_playbook: plays/add.yml

- name: Run the converted destroy-time steps
  ansible.builtin.import_playbook: deprovision.yml

- name: Launch, and roll if handoff_serial is set
  ansible.builtin.import_playbook: plays/roll.yml

- name: Change the infrastructure
  ansible.builtin.import_playbook: plays/apply.yml

- name: "{{ lookup('handoff.terraform._play', 'Find the machines') }}"
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Fail if there is something to configure, and no host
      ansible.builtin.fail:
        msg: The apply is done, but the inventory has no hosts to configure. See the warnings above.
      when:
        - not ansible_check_mode
        - handoff_roles is defined or handoff_tasks is defined
        - groups.terraform | length == 0

    - name: Check the groups
      ansible.builtin.import_tasks: tasks/check.yml
      vars:
        _handoff_stage: applied
      when: not ansible_check_mode

- name: Configure the machines
  ansible.builtin.import_playbook: plays/configure.yml

- name: "{{ lookup('handoff.terraform._play', 'Finish') }}"
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Finish
      ansible.builtin.import_role:
        name: handoff.terraform.finish
        rolespec_validate: false
