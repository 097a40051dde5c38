---
# Waits for each machine, then configures it. Its variables are in docs/playbooks.md.
- name: "{{ lookup('handoff.terraform._play', 'Check the inventory') }}"
  # `--limit` may leave out localhost. Then another host stands in, and no connection is made to it.
  hosts: localhost,all
  gather_facts: false
  run_once: true # noqa: run-once[play]
  tags: [always]
  tasks:
    - name: Fail if there are no hosts
      ansible.builtin.fail:
        msg: The inventory has no hosts. Give it with `-i terraform.yml`, and see the warnings above.
      when: groups.terraform | default(groups.all) | length == 0
      delegate_to: localhost

    - name: Check the settings
      ansible.builtin.import_tasks: tasks/check.yml
      delegate_to: localhost
      vars:
        _handoff_playbook: after_apply
        _handoff_stage: before_plan

- name: Configure the machines
  ansible.builtin.import_playbook: plays/configure.yml
