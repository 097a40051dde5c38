---
# The plays of one included playbook go between these two, whose names get the playbook's.
- name: Start
  hosts: "{{ lookup('handoff.terraform._included', 'enter') }}"
  gather_facts: false

- name: Finish
  hosts: "{{ lookup('handoff.terraform._included', 'leave') }}"
  gather_facts: false
  vars:
    _handoff_outcome: "{{ lookup('handoff.terraform._included', 'outcome') }}"
  tasks:
    - name: Stop if it failed on any host
      ansible.builtin.fail:
        msg: "{{ _handoff_outcome.failure }}"
      when: _handoff_outcome.failure | length > 0
      tags: always

    - name: Note that it has run
      handoff.terraform.local_exec:
        command: exit 0
        once: "{{ _handoff_outcome.once }}"
      when: _handoff_outcome.once | length > 0
      tags: always
