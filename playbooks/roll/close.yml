---
# This follows each play that has the role handoff.terraform.replace.
- name: End of the roll
  hosts: localhost
  gather_facts: false
  tags: [always]
  tasks:
    - name: Judge the last batch
      handoff.terraform._deploy:
        step: close

    - name: Update the groups
      ansible.builtin.meta: refresh_inventory
