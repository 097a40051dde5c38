---
# From nothing to configured machines. Its variables are in docs/deploying.md.
- name: Change the infrastructure
  ansible.builtin.import_playbook: plays/change.yml

- name: "{{ lookup('handoff.terraform._play', 'Find the machines') }}"
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Read the new state
      ansible.builtin.meta: refresh_inventory

    - name: Find the new machines
      handoff.terraform._deploy:
        step: find_created
      register: handoff_created
      when: not ansible_check_mode

    - name: Put them in tf_created
      ansible.builtin.add_host:
        name: "{{ item }}"
        groups: tf_created
      loop: "{{ handoff_created.hosts | default([]) }}"
      changed_when: false

    - name: Fail if there is something to configure, and no host
      ansible.builtin.fail:
        msg: The apply is done, but the inventory has no hosts to configure. See the warnings above.
      when:
        - not ansible_check_mode
        - handoff_roles is defined or handoff_tasks is defined
        - groups.terraform | length == 0

- name: Configure the machines
  ansible.builtin.import_playbook: plays/configure.yml

- name: "{{ lookup('handoff.terraform._play', 'Finish') }}"
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Take the configured machines off the list of new ones
      handoff.terraform._deploy:
        step: finish
      when: not ansible_check_mode
