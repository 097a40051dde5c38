---
# The name does the work, and the task reports a failure.
- name: Read the inventory{{ lookup('handoff.terraform._inventory') }}
  handoff.terraform._deploy:
    step: inventory
  when: handoff_inventory is defined
