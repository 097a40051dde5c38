---
# Waits for each machine, then configures it. Its variables are in docs/deploying.md.
- name: Check the inventory
  hosts: localhost
  gather_facts: false
  tags: [always]
  tasks:
    - name: Fail if there are no hosts
      ansible.builtin.fail:
        msg: The inventory has no hosts. Give it with `-i terraform.yml`, and see the warnings above.
      when: groups.terraform | default(groups.all) | length == 0

- name: Configure the machines
  ansible.builtin.import_playbook: plays/configure.yml
