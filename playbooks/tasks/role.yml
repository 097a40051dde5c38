---
- name: Apply the role
  ansible.builtin.include_role:
    name: "{{ _handoff_roles.turns[_handoff_position].role }}"
  tags: [always]
