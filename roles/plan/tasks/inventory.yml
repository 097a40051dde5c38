---
# The name does the work, and has the plays watched from now on. The task reports a failure.
- name: Read the inventory{{ lookup('handoff.terraform._inventory') }}
  handoff.terraform._deploy:
    step: inventory
  when: handoff_inventory is defined
