---
- name: Check the remote folders
  ansible.builtin.fail:
    msg: >-
      Everything else in {{ _salt_masterless_folders | join(' and ') }} would be deleted. Give
      salt_masterless_remote_state_tree and salt_masterless_remote_pillar_roots a folder each, neither inside
      the other, by an absolute path at least two levels deep, such as /srv/salt.
  vars:
    _salt_masterless_folders: "{{ _salt_masterless_trees | selectattr('local') | map(attribute='remote') | map('normpath') }}"
  when: >-
    _salt_masterless_folders | reject('match', '/[^/]+/') | list | length > 0
    or _salt_masterless_folders | length == 2 and _salt_masterless_folders | commonpath in _salt_masterless_folders

- name: Check that the roots are set in one place
  ansible.builtin.fail:
    msg: >-
      With salt_masterless_minion_config_file, leave salt_masterless_remote_state_tree and
      salt_masterless_remote_pillar_roots at their defaults.
  when:
    - salt_masterless_minion_config_file is truthy
    - _salt_masterless_trees | map(attribute='remote') | list != ['/srv/salt', '/srv/pillar']
