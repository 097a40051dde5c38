---
- name: Read the new state
  ansible.builtin.meta: refresh_inventory
  tags: [always]

- name: Turn to the new machine
  handoff.terraform._deploy:
    step: return
  when: not ansible_check_mode
  tags: [always]
