---
# A relative path starts beside the inventory, or else at the root of the repository.
- name: Include a file of tasks
  ansible.builtin.include_tasks: "{{ (_handoff_places | select('file') | list + _handoff_places) | first }}"
  vars:
    _handoff_source: "{{ ansible_inventory_sources | first }}"
    _handoff_folder: "{{ inventory_dir | default(_handoff_source if _handoff_source is directory else _handoff_source | dirname) }}"
    _handoff_places: "{{ [_handoff_folder, playbook_dir] | product([_handoff_file | expanduser]) | map('path_join') | list }}"
  loop: "{{ [_handoff_files] | flatten | select | list }}"
  loop_control:
    loop_var: _handoff_file
  when: _handoff_files != []
  tags: [always]
