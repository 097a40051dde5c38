---
- name: Point out a group that does not exist
  ansible.builtin.debug:
    msg: handoff_roles names {{ _handoff_group.key }}, but no host is in that group.
  when: _handoff_group.key not in groups and _handoff_group.key != 'tf_created' and inventory_hostname == ansible_play_hosts[0]
  tags: [always]

# Ansible looks for a role in this collection and beside this playbook, so we find the user's and give its path.
# A relative path keeps the role's plain name. An absolute one needs a dot, or the role is taken for one of ours.
- name: Apply a role
  ansible.builtin.include_role:
    name: "{{ (_handoff_far if _handoff_near.startswith('..') else _handoff_near) if _handoff_found else _handoff_role }}"
  vars:
    _handoff_mine: "{{ group_names + ['all'] }}"
    _handoff_roles: "{{ [_handoff_group.value] | flatten if _handoff_mine is contains(_handoff_group.key) else [] }}"
    _handoff_done: "{{ _handoff_groups[:_handoff_turn] | selectattr('key', 'in', _handoff_mine) | map(attribute='value') | flatten }}"
    _handoff_places: "{{ [inventory_dir ~ '/roles', 'roles' | realpath, query('ansible.builtin.config', 'DEFAULT_ROLES_PATH')] | flatten }}"
    _handoff_found: "{{ (_handoff_places | product([_handoff_role]) | map('path_join') | select('directory') | list)[:1] }}"
    _handoff_near: "{{ _handoff_found[0] | relpath }}"
    _handoff_far: "{{ _handoff_found[0] | dirname }}/./{{ _handoff_found[0] | basename }}"
  loop: "{{ _handoff_roles | reject('in', _handoff_done) | list }}"
  loop_control:
    loop_var: _handoff_role
  tags: [always]
