---
# Says what `deploy` would do to which host, and changes nothing. Its variables are in docs/deploying.md.
- name: Plan
  ansible.builtin.import_playbook: plays/plan.yml
  vars:
    _handoff_playbook: plan

- name: "{{ lookup('handoff.terraform._play', 'Check that there is a plan') }}"
  hosts: "{{ '!all' if hostvars.localhost.handoff_plan is defined else 'all' }}"
  gather_facts: false
  tasks:
    - name: Fail if --limit left out the plan
      ansible.builtin.fail:
        msg: Nothing was planned. Add localhost to --limit.
