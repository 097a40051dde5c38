---
# One role of one group. Groups are looked at only now, since an earlier role may have added the host to one.
- name: Apply the role, with the defaults of earlier ones
  ansible.builtin.include_role:
    name: "{{ _handoff_turn.defaults }}"
    tasks_from: role
  vars:
    _handoff_turn: "{{ _handoff_roles.turns[_handoff_position] }}"
  when:
    - _handoff_turn.group in group_names + ['all']
    - _handoff_turn.earlier_groups | intersect(group_names + ['all']) | length == 0
  tags: [always]
