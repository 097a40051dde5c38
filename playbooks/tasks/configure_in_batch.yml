---
- name: Configure the machine
  ansible.builtin.import_tasks: ../tasks/configure.yml # The bare name would find plays/configure.yml.

# The batch's end reads this, and records that the machine needs no further play.
- name: Note that the machine is configured
  ansible.builtin.set_fact:
    handoff_configured: true
