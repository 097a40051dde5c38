---
- name: Point out a group that does not exist
  ansible.builtin.debug:
    msg: handoff_roles names {{ _handoff_group.key }}, but no host is in that group.
  when: _handoff_group.key not in groups and _handoff_group.key != 'tf_created' and inventory_hostname == ansible_play_hosts[0]
  tags: [always]

# Ansible looks for roles beside the playbook, which is ours, so we look beside the inventory and in the current folder.
- name: Apply a role
  ansible.builtin.include_role:
    name: "{{ _handoff_places | select('directory') | first | default(_handoff_role) }}"
  vars:
    _handoff_mine: "{{ group_names + ['all'] }}"
    _handoff_done: "{{ _handoff_groups[:_handoff_turn] | selectattr('key', 'in', _handoff_mine) | map(attribute='value') | flatten }}"
    _handoff_places:
      - "{{ inventory_dir }}/roles/{{ _handoff_role }}"
      - "{{ '.' | realpath }}/roles/{{ _handoff_role }}"
  loop: "{{ [_handoff_group.value] | flatten | reject('in', _handoff_done) | list if _handoff_group.key in _handoff_mine else [] }}"
  loop_control:
    loop_var: _handoff_role
  tags: [always]
