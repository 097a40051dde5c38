---
# A roll that has stopped starts again with these plays. A machine that is gone or dead cannot enter the user's play.
- name: Look for the machines that are out of service
  hosts: _handoff_doubtful
  gather_facts: false
  tags: [always]
  tasks:
    - name: Try to log in
      handoff.terraform.wait_for_machine:
        timeout: 5s
      register: _handoff_login
      failed_when: false
      ignore_unreachable: true

    - name: Note the answer
      ansible.builtin.set_fact:
        _handoff_answers: "{{ _handoff_login.elapsed is defined }}"

- name: Make the machines that are gone or dead
  hosts: localhost
  gather_facts: false
  tags: [always]
  tasks:
    - name: Make them
      handoff.terraform._deploy:
        step: repair

    - name: Read the new state
      ansible.builtin.meta: refresh_inventory
